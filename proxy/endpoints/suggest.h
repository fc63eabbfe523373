/* proxy/endpoints/suggest.h: the links for one reader's trail. */
#pragma once
#include "proxy/loop/exchange.h"

/* _wornpath/suggest, as JSON. */
void wp_suggest_endpoint(WpExchange *exchange, GPtrArray *params);

/* _wornpath/frame, on the proxy's own origin: the links that a site's own pages may not hold. */
void wp_frame_endpoint(WpExchange *exchange, GPtrArray *params);
