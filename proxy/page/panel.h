/* proxy/page/panel.h: the panel for one page, from the map in memory. */
#pragma once
#include "core/rank/listing.h"
#include "proxy/http/message.h"
#include "proxy/loop/exchange.h"
#include "proxy/page/panels.h"

/* The same for every reader. It lasts until the next call. `url` is empty for a page that is never stored.
 */
const WpPanel *wp_panel_for(const WpExchange *exchange, const WpUrl *url, const WpResponse *response);

/* Under the map's lock: the owner's controls for the exchange's site, or NULL; and whether they switch the
 * panel off at a path. */
const WpControls *wp_controls_for(const WpExchange *exchange, const WpMap *map);
gboolean wp_panel_is_switched_off(const WpControls *controls, const char *path);

/* The absolute address of _wornpath/ on the exchange's site. */
char *wp_endpoints_url(const WpExchange *exchange);

/* A ranked list with the addresses that this exchange's reader needs. Under the map's lock. */
void wp_listing_for(WpListing *listing, const WpExchange *exchange, const WpMap *map,
                    const WpLeaders *leaders);

void wp_listing_to_views(const WpListing *listing, WpLinkView views[WP_LIST_LENGTH]);
