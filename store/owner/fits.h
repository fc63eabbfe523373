/* store/owner/fits.h: the weights and groups that the owner has adopted for a site. Every change is announced
 * in the log, so every follower takes it up. */
#pragma once
#include "core/map/map.h"
#include "store/store.h"

/* Each replaces what the site had; NULL leaves it with none. `now` is in Unix milliseconds. */
gboolean wp_store_put_weights(WpStore *store, WpSiteId site, const WpWeights *weights, gint64 now,
                              GError **error);
gboolean wp_store_put_groups(WpStore *store, WpSiteId site, const WpGroups *groups, gint64 now,
                             GError **error);

/* The rest is for the files in store/ alone, inside a transaction. */

/* The caller frees the groups. */
WpFit wp_fits_read(WpStore *store, WpSiteId site);

/* Deletes what names a page or a site that the store no longer has. */
void wp_fits_drop_forgotten(WpStore *store, WpSiteId site);
