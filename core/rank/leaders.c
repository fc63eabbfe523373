#include "core/rank/leaders.h"

void wp_leaders_offer(WpLeaders *leaders, WpRanked candidate) {
    if (!wp_leaders_would_take(leaders, candidate.score))
        return;
    guint place = leaders->count < WP_LIST_LENGTH ? leaders->count++ : WP_LIST_LENGTH - 1;
    for (; place > 0 && leaders->items[place - 1].score < candidate.score; place--)
        leaders->items[place] = leaders->items[place - 1];
    leaders->items[place] = candidate;
}

gboolean wp_leaders_have(const WpLeaders *leaders, const WpPage *page) {
    for (guint i = 0; i < leaders->count; i++)
        if (leaders->items[i].page == page)
            return TRUE;
    return FALSE;
}
