/* store/moving.h: giving a site another address, also while a server has the store open. */
#pragma once
#include "store/follower.h"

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
