/* store/pages/merging.h: making one page, or one site, of two. For store/pages/moving.c, inside a writing
 * transaction, which must end with wp_rows_announce_rewrite. */
#pragma once
#include "store/following/follower.h"

/* The temporary table `merged` has a row for each page that goes: its `id`, and the `heir` of its views,
 * votes and links. `follower` has caught up, and its map is of no further use. */
void wp_merge_pages(WpStore *store, WpFollower *follower);

/* Gives `heir` all that belongs to `site` but its pages, and deletes that. Where both have one of a kind,
 * such as tuned weights, the heir's stays. */
void wp_merge_sites(WpStore *store, WpSiteId site, WpSiteId heir);

/* Gives a missing address another site and path, or its hits to the one that is there. The temporary table
 * `merged_missing` then gets its `id` and that `heir`. */
void wp_merge_missing(WpStore *store, gint64 id, WpSiteId site, const char *path);

void wp_merge_drop_fits(WpStore *store, WpSiteId site);
