/* store/moving.h: making one page, or one site, of two. For store/moving.c, inside a writing
 * transaction, which must end with wp_rows_announce_rewrite. */
#pragma once
#include "core/url.h"
#include "store/follower.h"

/* The temporary table `merged` has a row for each page that goes: its `id`, and the `heir` of its views,
 * votes and links. `follower` has caught up, and its map is of no further use. */
void wp_merge_pages(WpStore *store, WpFollower *follower);

/* Gives `heir` all that belongs to `site` but its pages, and deletes that. Where both have one of a kind,
 * such as tuned weights, the heir's stays. */
void wp_folders_merge_sites(WpStore *store, WpSiteId site, WpSiteId heir);

/* Gives a missing address another site and path, or its hits to the one that is there. The temporary table
 * `merged_missing` then gets its `id` and that `heir`. */
void wp_merge_missing(WpStore *store, gint64 id, WpSiteId site, const char *path);

void wp_merge_drop_fits(WpStore *store, WpSiteId site);

/* Giving a site another address, also while a server has the store open. */

typedef struct {
    guint pages;  /* that were visited or read at the old address */
    guint merged; /* of those, the ones that the new address had too */
} WpMoveCounts;

/* The pages in the folder of `from` get that of `to`. What the store has at `to` already is merged with them:
 * views, votes, searches and rules add up, and where both have a page's text, the new one stays. The old
 * origin remains an alias, unless other sites share it. With `has_sections`, a folder of another site's
 * origin becomes a site of its own. `plan` is for the map whose votes are merged. */
gboolean wp_store_move_site(WpStore *store, const WpUrl *from, const WpUrl *to, gboolean has_sections,
                            const WpFollowPlan *plan, WpMoveCounts *counts, GError **error);
