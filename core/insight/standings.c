#include "core/insight/standings.h"

typedef struct {
    guint stretch;
    WpPageId to;
    WpRule rule;
} Vote;

static int by_stretch(const void *left, const void *right) {
    return (int)((const Vote *)left)->stretch - (int)((const Vote *)right)->stretch;
}

static GArray *votes_for_links_of(const WpTraffic *traffic, const WpTimeline *timeline, WpPageId page) {
    GArray *votes = g_array_new(FALSE, FALSE, sizeof(Vote));
    for (guint i = 0; i < traffic->history->views->len; i++) {
        const WpPastView *view = wp_history_view(traffic->history, i);
        const WpViewFacts *click = &traffic->views[i];
        if (!click->from || view->is_return)
            continue;
        Vote vote = {wp_timeline_place(timeline, view->time), click->page, WP_RULE_FREQUENCY};
        if (click->page == page)
            vote = (Vote){vote.stretch, click->from, WP_RULE_SYMMETRY};
        else if (view->parent && traffic->views[view->parent - 1].from == page)
            vote.rule = WP_RULE_TRANSITIVITY;
        else if (click->from != page)
            continue;
        g_array_append_val(votes, vote);
    }
    g_array_sort(votes, by_stretch);
    return votes;
}

static void clear_standing(void *standing) {
    g_free(((WpStanding *)standing)->places);
}

static guint8 *places_of(GArray *standings, WpPageId page, guint stretches) {
    for (guint i = 0; i < standings->len; i++)
        if (g_array_index(standings, WpStanding, i).page == page)
            return g_array_index(standings, WpStanding, i).places;
    WpStanding standing = {page, g_new0(guint8, stretches)};
    g_array_append_val(standings, standing);
    return standing.places;
}

GArray *wp_standings(const WpTraffic *traffic, const WpTimeline *timeline, WpPageId from,
                     const WpBonuses *bonuses) {
    GArray *standings = g_array_new(FALSE, FALSE, sizeof(WpStanding));
    g_array_set_clear_func(standings, clear_standing);
    g_autoptr(GArray) votes = votes_for_links_of(traffic, timeline, from);
    g_autofree double *weights = g_new0(double, traffic->map->pages->len + 1);
    g_autoptr(GArray) linked = g_array_new(FALSE, FALSE, sizeof(WpPageId));
    for (guint stretch = 0, next = 0; stretch < timeline->count; stretch++) {
        for (; next < votes->len && g_array_index(votes, Vote, next).stretch == stretch; next++) {
            const Vote *vote = &g_array_index(votes, Vote, next);
            if (weights[vote->to] == 0 && bonuses->of[vote->rule] > 0)
                g_array_append_val(linked, vote->to);
            weights[vote->to] += bonuses->of[vote->rule];
        }
        WpLeaders ten;
        wp_leaders_begin(&ten, WP_LIST_LENGTH);
        for (guint i = 0; i < linked->len; i++) {
            WpPageId to = g_array_index(linked, WpPageId, i);
            wp_leaders_offer(&ten, (WpRanked){.page = wp_map_page(traffic->map, to), .score = weights[to]});
        }
        for (guint i = 0; i < ten.count; i++)
            places_of(standings, ten.items[i].page->facts.id, timeline->count)[stretch] = (guint8)(i + 1);
    }
    return standings;
}
