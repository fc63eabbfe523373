/* proxy/endpoints/results_page.h: a search's answer for people, and its description for their browsers. */
#pragma once
#include "proxy/loop/exchange.h"
#include "site/search.h"

WpReply *wp_results_page(const WpExchange *exchange, const GPtrArray *params, const WpQuery *query,
                         const WpResults *results);

void wp_opensearch_endpoint(WpExchange *exchange);
