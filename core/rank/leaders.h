/* core/rank/leaders.h: the best few pages of many, best first. Of equal scores, the one offered first leads.
 */
#pragma once
#include "core/map/map.h"

#define WP_LIST_LENGTH 10
#define WP_NEAR_MISSES 30
#define WP_MOST_LEADERS 40
G_STATIC_ASSERT(WP_LIST_LENGTH + WP_NEAR_MISSES <= WP_MOST_LEADERS);

typedef enum {
    WP_GROUP_NEXT,     /* one click away already */
    WP_GROUP_SHORTCUT, /* further on, or back */
    WP_GROUP_RELATED,
    WP_GROUP_PINNED, /* by the owner; these stand first */
} WpGroup;

typedef struct {
    const WpPage *page;
    double score;
    const char *reason; /* static text */
    WpGroup group;
} WpRanked;

typedef struct {
    guint room, count;
    WpRanked items[WP_MOST_LEADERS];
} WpLeaders;

/* The items are left as they are: lists are made often, and few fill up. */
static inline void wp_leaders_begin(WpLeaders *leaders, guint room) {
    leaders->room = room;
    leaders->count = 0;
}

static inline gboolean wp_leaders_would_take(const WpLeaders *leaders, double score) {
    return leaders->count < leaders->room || score > leaders->items[leaders->room - 1].score;
}

void wp_leaders_offer(WpLeaders *leaders, WpRanked candidate);
/* Puts it last, whatever its score, if there is room and the page is not there yet. */
void wp_leaders_append(WpLeaders *leaders, WpRanked candidate);
gboolean wp_leaders_have(const WpLeaders *leaders, const WpPage *page);

/* Cuts the list to ten. A link gains votes because it is shown, so the last place is lent by `turn` to those
 * that just miss it; 0 lends nothing. */
void wp_leaders_rotate(WpLeaders *leaders, guint64 turn);
