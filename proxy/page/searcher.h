/* proxy/page/searcher.h: tells the learner what a reader searched for, and which result they chose. */
#pragma once
#include "proxy/loop/exchange.h"

/* Passes over robots, readers who decline, and what a browser fetches unasked. */
void wp_searcher_report_search(const WpExchange *exchange, const char *query, gboolean found_nothing);

/* These two are for a reader who is counted. */
void wp_searcher_report_choice(const WpExchange *exchange, const char *query, const WpUrl *page);
/* A view is a choice if its referrer is this site's results page. */
void wp_searcher_report_arrival(const WpExchange *exchange, const WpUrl *page);
