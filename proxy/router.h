/* proxy/router.h: decides who a request is from, which site it is for, and what answers it. */
#pragma once
#include "proxy/loop/exchange.h"

/* Leaves the exchange with a job or a reply. */
void wp_route(WpExchange *exchange);

/* The path of the folder that holds our endpoints on the exchange's site, less WP_ENDPOINT_FOLDER. */
const char *wp_exchange_site_folder(const WpExchange *exchange);

/* A page address that the reader gave, absolute or a path, as a URL on the site's stored origin. FALSE
 * also for one that is never stored, or that this exchange may not speak of: another site's. */
G_GNUC_WARN_UNUSED_RESULT gboolean wp_exchange_page_url(const WpExchange *exchange, const char *text,
                                                        WpUrl *url);
/* The same, but in forward mode it may be on any site. */
G_GNUC_WARN_UNUSED_RESULT gboolean wp_exchange_referrer_url(const WpExchange *exchange, const char *text,
                                                            WpUrl *url);

/* Who may be shown what in an answer to this exchange. Under the map's lock. */
WpAudience wp_exchange_audience(const WpExchange *exchange, const WpMap *map);
