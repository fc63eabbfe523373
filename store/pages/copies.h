/* store/pages/copies.h: what was read of each page, and its text in the index. */
#pragma once
#include "core/copy.h"
#include "core/url.h"
#include "store/store.h"

/* Replaces the copies (WpCopy *) in one transaction and announces those that changed in the log.
 * Other writers wait meanwhile, so pass a few dozen at most. */
gboolean wp_store_put_copies(WpStore *store, WpSiteId site, const GPtrArray *copies, GError **error);

/* The stored copy without its text; *copy is NULL if the page was never read. */
gboolean wp_store_get_copy(WpStore *store, WpSiteId site, const char *path, WpCopy **copy, GError **error);

/* Notes that the stored copy was found unchanged at `read_at`. */
gboolean wp_store_confirm_copy(WpStore *store, WpSiteId site, const char *path, gint64 read_at,
                               GError **error);

/* Makes the stored copy WP_COPY_DOUBTED. */
gboolean wp_store_doubt_copy(WpStore *store, WpSiteId site, const char *path, GError **error);

/* The paths (char *) of the site's pages, doubted or not, that were last read before `time`. */
GPtrArray *wp_store_list_copies_before(WpStore *store, WpSiteId site, gint64 time, GError **error);
