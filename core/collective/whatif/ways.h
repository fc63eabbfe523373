/* core/collective/whatif/ways.h: the pages that matter to some goals, and how readers move among them. Those
 * pages have places from 0, the goals first.
 * Ownership: the question outlives it. */
#pragma once
#include "core/collective/whatif.h"

typedef struct {
    guint32 readers; /* as in WpNewLink */
    float pull;      /* what a link would be worth: the clicks that it would have saved them, and a guess */
    float share;     /* of the first page's readers who click on to the second; 0 if that is negligible */
    guint32 last_voter;
} WpWay;

typedef struct {
    guint count, goal_count;
    const WpPage **pages; /* by place */
    guint32 *places;      /* by id, plus one; 0 for a page that is left out */
    guint32 *page_visits; /* by id */
    WpWay *ways;
    guint32 visits, goal_visits;
    guint visited_pages;
} WpWays;

WpWays *wp_ways_new(const WpWhatIf *question);
void wp_ways_free(WpWays *ways);

static inline WpWay *wp_way(const WpWays *ways, guint from, guint to) {
    return &ways->ways[(gsize)from * ways->count + to];
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpWays, wp_ways_free)
