/* proxy/router.h: decides who a request is from, which site it is for, and what answers it. */
#pragma once
#include "proxy/context/context.h"

/* As in WpHandler. */
void wp_router_begin(WpExchange *exchange);
void wp_router_end(WpExchange *exchange);

/* A WpProxy's `route`: for the one site of --origin and --site, whatever the Host; and for [site NAME]
 * sections. */
void wp_route_to_only_site(WpExchange *exchange);
void wp_route_by_host(WpExchange *exchange);

/* A path as a front proxy's access rules read it: unescaped, and less its query, dot segments and doubled
 * slashes. It ends in a slash, so "/docs" goes with "/docs/". */
char *wp_router_resolve(const char *target);

/* A WpProxy's `hosts`, once it has its sites. */
GHashTable *wp_router_index_hosts(const WpProxy *proxy);
/* The sites on a host, in their sections' order, or NULL. */
const GPtrArray *wp_router_sites_on(const WpProxy *proxy, const char *host);
