/* proxy/outsiders.h: tells a reverse proxy's outsiders from its insiders. An outsider is a client whose
 * address is not loopback, private, link-local or the crawler's own. A rule by client address may refuse them
 * what the crawler is given, so they are shown only pages that one of them has been served. Threads: any. */
#pragma once
#include "proxy/loop/exchange.h"

WpOutsiders *wp_outsiders_new(void);
void wp_outsiders_free(WpOutsiders *outsiders);

/* Whether the site has a name that the public internet can use, and a port that is not the listener's. */
gboolean wp_outsiders_pass_front_proxy(const WpProxy *proxy);

/* Sets the exchange's `whence`, once it has its client. */
void wp_outsiders_identify(WpExchange *exchange);

/* Whether what this exchange gets proves anything that is needed. */
gboolean wp_outsiders_can_prove(const WpExchange *exchange);

/* Whether the exchange may be shown the site's public pages, which is not so for a possible outsider until
 * the map demands proof of them. Under the map's lock. */
gboolean wp_outsiders_may_see(const WpExchange *exchange, const WpMapSite *site);

/* The crawler has had an answer, so its address is known, or it does not come through this server. */
void wp_outsiders_stop_awaiting_crawler(WpOutsiders *outsiders);

/* The requests in a row whose client a front proxy has hidden, or named without being trusted. */
guint wp_outsiders_unplaced(const WpOutsiders *outsiders);
