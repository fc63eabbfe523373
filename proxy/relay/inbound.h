/* proxy/relay/inbound.h: the header of the origin's answer as the reader gets it. */
#pragma once
#include "proxy/page/page.h"

/* Every end-to-end field but Content-Length, which libmicrohttpd writes. */
void wp_inbound_fields(const WpExchange *exchange, const WpResponse *response, const WpPageChange *change,
                       WpReply *reply);
