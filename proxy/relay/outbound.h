/* proxy/relay/outbound.h: the header of a request as the origin gets it. */
#pragma once
#include "proxy/loop/exchange.h"

typedef void (*WpOnField)(const char *name, const char *value, void *data);

/* Every field but the body's framing: Host, the reader's end-to-end fields, Via and the forwarding ones.
 * For a page, only an encoding that can take a panel is asked for. */
void wp_outbound_fields(const WpExchange *exchange, gboolean may_be_page, WpOnField on_field, void *data);

/* The origin to connect to. */
const char *wp_outbound_origin(const WpExchange *exchange);

/* Replies, and gives FALSE, if the request has gone round in a loop or may go no further. */
gboolean wp_outbound_may_leave(WpExchange *exchange);

/* Replies with the cause of a transfer that brought no answer. */
void wp_outbound_refuse(WpExchange *exchange, const WpTransfer *transfer, CURLcode result);
