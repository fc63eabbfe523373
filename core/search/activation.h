/* core/search/activation.h: search by spreading activation. Pages that the audience may not see are left out
 * before anything spreads, so they do not shape a score. */
#pragma once
#include "core/rank/ranking.h"
#include "core/search/results.h"

#define WP_QUERY_CLUES 8

typedef struct {
    WpSearchMethod method; /* spread or agent */
    /* Of WpFound: a few hundred visible pages at most, best first, with scores above 0. NULL when the query
     * has no words. */
    const GArray *matches;
    WpPageId clues[WP_QUERY_CLUES];
    guint clue_count;
    WpTrace *trace; /* unless NULL, it is given the steps */
} WpActivationQuery;

/* The pages found, as WpFound, best first. *touched is how many had their activation computed. */
GArray *wp_activate(const WpMap *map, const WpRankSettings *settings, const WpAudience *audience,
                    const WpActivationQuery *question, guint *touched);
