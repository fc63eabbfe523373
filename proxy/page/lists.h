/* proxy/page/lists.h: the lists that one loop has lately ranked for pages' panels. Ranking costs more than
 * relaying a page, so a busy loop reuses a list for a few seconds; a quiet one always ranks afresh. A page
 * that has turned private leaves a reused list at once, and a change to the owner's rules ends all reuse.
 * Threads: the loop's own, under the map's lock. */
#pragma once
#include "core/rank/suggest.h"

typedef struct WpLists WpLists;

WpLists *wp_lists_new(void);
void wp_lists_free(WpLists *lists);

/* The list that every reader of `page` gets. `now` is in milliseconds. */
void wp_lists_get(WpLists *lists, WpLeaders *list, const WpMap *map, const WpRankSettings *settings,
                  const WpAudience *audience, const WpPage *page, gint64 now);
