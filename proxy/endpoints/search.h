/* proxy/endpoints/search.h: _wornpath/search, as a page or as JSON. */
#pragma once
#include "proxy/loop/exchange.h"

void wp_search_endpoint(WpExchange *exchange, GPtrArray *params);
