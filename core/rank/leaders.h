/* core/rank/leaders.h: the best few pages of many, best first. Of equal scores, the one offered first leads.
 */
#pragma once
#include "core/map/map.h"

#define WP_LIST_LENGTH 10

typedef struct {
    const WpPage *page;
    double score;
    const char *reason; /* static text */
} WpRanked;

typedef struct {
    WpRanked items[WP_LIST_LENGTH];
    guint count;
} WpLeaders;

static inline gboolean wp_leaders_would_take(const WpLeaders *leaders, double score) {
    return leaders->count < WP_LIST_LENGTH || score > leaders->items[WP_LIST_LENGTH - 1].score;
}

void wp_leaders_offer(WpLeaders *leaders, WpRanked candidate);
gboolean wp_leaders_have(const WpLeaders *leaders, const WpPage *page);
