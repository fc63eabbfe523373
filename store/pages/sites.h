/* store/pages/sites.h: the sites in a store. Every change is announced in the log. */
#pragma once
#include "core/url.h"
#include "store/store.h"

/* The site that has, or once had, this origin; a new one, with "/" as its home page, if none.
 * *site is 0 if it is new and the store has no room for pages. */
gboolean wp_store_ensure_site(WpStore *store, const char *origin, WpSiteId *site, GError **error);

/* *site is 0 if there is none. */
gboolean wp_store_find_site(WpStore *store, const char *origin, WpSiteId *site, GError **error);

/* Notes the address through which the crawler reads; "" is the origin itself, which the owner has vouched
 * for. What was read through another may be refused at this one, so it is doubted until it has been read
 * again. */
gboolean wp_store_set_vantage(WpStore *store, WpSiteId site, const char *origin, GError **error);

/* Until this is called, no page of the site is public. "" allows everything. */
gboolean wp_store_put_robots(WpStore *store, WpSiteId site, const char *text, gsize length, GError **error);

/* Replaces the set of paths (char *) that the site's sitemaps name. */
gboolean wp_store_put_sitemap(WpStore *store, WpSiteId site, const GPtrArray *paths, GError **error);

/* Adds one stored page to that set. */
gboolean wp_store_add_to_sitemap(WpStore *store, WpSiteId site, const char *path, GError **error);
