/* store/replicas/wishes.h: the pages that replicas which do not crawl want the crawler to read again. */
#pragma once
#include "core/url.h"
#include "store/store.h"

#define WP_MOST_WISHES 4096

/* An address that the store does not know may be a secret, so it is kept only under an open prefix. That
 * list is NULL-terminated, or NULL. Once WP_MOST_WISHES wait for the site, no more are added. */
gboolean wp_store_wish_rechecks(WpStore *store, WpSiteId site, const GPtrArray *paths,
                                const char *const *open_prefixes, GError **error);

/* Removes them all, and gives their paths. */
GPtrArray *wp_store_take_rechecks(WpStore *store, WpSiteId site, GError **error);

/* The ids (WpSiteId) of the sites for which requests wait; NULL if the store fails. */
GArray *wp_store_sites_with_rechecks(WpStore *store, GError **error);
