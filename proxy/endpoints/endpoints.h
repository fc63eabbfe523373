/* proxy/endpoints/endpoints.h: the requests that the proxy answers itself. */
#pragma once
#include "proxy/loop/exchange.h"

/* `rest` is what follows _wornpath/ in the target. */
void wp_endpoints_begin(WpExchange *exchange, const char *rest);

/* Any other path on the proxy's own origin. */
void wp_endpoints_begin_own(WpExchange *exchange);
