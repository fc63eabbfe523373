/* core/rank/suggest.h: the ten pages to offer a reader. */
#pragma once
#include "core/map/visibility.h"
#include "core/rank/leaders.h"

/* A trail's older pages have no say. */
#define WP_TRAIL_LENGTH 11

typedef enum {
    WP_RANK_BLEND,
    WP_RANK_RULES,
    WP_RANK_FREQUENCY,
} WpRankMethod;

typedef struct {
    WpRankMethod method;
    WpBonuses bonuses;
    guint min_visitors;
} WpRankSettings;

/* Whether a link's votes affect ranking yet. */
static inline gboolean wp_link_counts(const WpLink *link, const WpRankSettings *settings) {
    return link->written || link->visitors >= settings->min_visitors;
}

/* `trail` is oldest first and ends at the current page. A current page that the audience may not see
 * gets no suggestions, as an unknown one does. */
WpLeaders wp_suggest(const WpMap *map, const WpRankSettings *settings, const WpAudience *audience,
                     const WpPageId *trail, guint length);
