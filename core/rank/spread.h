/* core/rank/spread.h: search by spreading activation. Pages that the audience may not see are left out
 * before anything spreads, so they do not shape a score. */
#pragma once
#include "core/rank/keywords.h"
#include "core/rank/suggest.h"

#define WP_QUERY_CLUES 8

typedef enum {
    WP_SEARCH_SPREAD,
    WP_SEARCH_KEYWORD,
} WpSearchMethod;

typedef struct {
    WpSearchMethod method;
    const GArray *matches; /* of WpMatch; NULL when the query has no words */
    WpPageId clues[WP_QUERY_CLUES];
    guint clue_count;
} WpQuestion;

void wp_search_rank(WpLeaders *leaders, const WpMap *map, const WpRankSettings *settings,
                    const WpAudience *audience, const WpQuestion *question);
