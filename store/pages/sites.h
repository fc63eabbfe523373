/* store/pages/sites.h: the sites in a store. Every change is announced in the log. */
#pragma once
#include "core/url.h"
#include "store/store.h"

/* An origin that a site has or once had, and its part of that. */
typedef struct {
    WpSiteId site;
    char *origin;
    char *folder;         /* "/" if no other site is on the origin */
    WpUrl home;           /* at the site's present origin */
    gboolean is_declared; /* named by the owner, not just browsed */
} WpSiteAddress;

static inline const WpSiteAddress *wp_site_address(const GArray *addresses, guint index) {
    return &g_array_index(addresses, WpSiteAddress, index);
}

/* Whether the folder of either path holds the other's. */
gboolean wp_paths_are_nested(const char *left, const char *right);

/* All of them, by origin and folder; NULL on an error. */
GArray *wp_store_addresses(WpStore *store, GError **error);

/* Gives the site all of another origin, unless some site has that. */
gboolean wp_store_add_origin(WpStore *store, WpSiteId site, const char *origin, GError **error);

/* The site that the address belongs to; a new one, with "/" as its home page, if none.
 * *site is 0 if it is new and the store has no room for pages. */
gboolean wp_store_ensure_site(WpStore *store, const WpUrl *url, WpSiteId *site, GError **error);

/* *site is 0 if there is none. */
gboolean wp_store_find_site(WpStore *store, const WpUrl *url, WpSiteId *site, GError **error);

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
