#include "core/rank/leaders.h"

void wp_leaders_offer(WpLeaders *leaders, WpRanked candidate) {
    if (!wp_leaders_would_take(leaders, candidate.score))
        return;
    guint place = leaders->count < leaders->room ? leaders->count++ : leaders->room - 1;
    for (; place > 0 && leaders->items[place - 1].score < candidate.score; place--)
        leaders->items[place] = leaders->items[place - 1];
    leaders->items[place] = candidate;
}

void wp_leaders_append(WpLeaders *leaders, WpRanked candidate) {
    if (leaders->count < leaders->room && !wp_leaders_have(leaders, candidate.page))
        leaders->items[leaders->count++] = candidate;
}

gboolean wp_leaders_have(const WpLeaders *leaders, const WpPage *page) {
    for (guint i = 0; i < leaders->count; i++)
        if (leaders->items[i].page == page)
            return TRUE;
    return FALSE;
}

void wp_leaders_rotate(WpLeaders *leaders, guint64 turn) {
    if (turn && leaders->count > WP_LIST_LENGTH)
        leaders->items[WP_LIST_LENGTH - 1] =
            leaders->items[WP_LIST_LENGTH - 1 + turn % (leaders->count - WP_LIST_LENGTH + 1)];
    leaders->count = MIN(leaders->count, WP_LIST_LENGTH);
    leaders->room = WP_LIST_LENGTH;
}
