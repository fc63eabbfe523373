#include "core/collective/whatif/candidates.h"

/* Of the links that lead straight to a goal, and as many of the others. */
#define CANDIDATES_A_KIND 100

static const WpWay *way_of(const WpWays *ways, const WpPolicy *link) {
    return wp_way(ways, link->from, link->to);
}

static int most_readers_first(const void *left, const void *right, void *ways) {
    guint32 a = way_of(ways, left)->readers;
    guint32 b = way_of(ways, right)->readers;
    return (a < b) - (a > b);
}

static int most_pull_first(const void *left, const void *right, void *ways) {
    float a = way_of(ways, left)->pull;
    float b = way_of(ways, right)->pull;
    return (a < b) - (a > b);
}

/* Where no page takes pins, as before the first crawl, the advice is still of use to whoever writes them. */
static GArray *list_pairs(const WpWhatIf *question, const WpWays *ways) {
    gboolean any_takes_pins = FALSE;
    for (guint from = ways->goal_count; from < ways->count; from++)
        any_takes_pins |= ways->page_visits[ways->pages[from]->facts.id] &&
                          wp_page_takes_pins(ways->pages[from], question->is_single_user);
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(WpPolicy));
    for (guint from = ways->goal_count; from < ways->count; from++) {
        if (!ways->page_visits[ways->pages[from]->facts.id] ||
            (any_takes_pins && !wp_page_takes_pins(ways->pages[from], question->is_single_user)))
            continue;
        for (guint to = 0; to < ways->count; to++)
            if (to < ways->goal_count || wp_way(ways, from, to)->readers >= MAX(question->min_visitors, 1))
                g_array_append_vals(pairs, &(WpPolicy){from, to}, 1);
    }
    return pairs;
}

/* The owner named the goals, so a hidden one is advised with a warning. No other hidden page is, where the
 * panel could have shown one that is not. */
static gboolean could_be_added(const WpWhatIf *question, const WpWays *ways, WpPolicy link) {
    const WpPage *from = ways->pages[link.from];
    WpHindrance hindrance =
        wp_hindrance_of(question->traffic, from, ways->pages[link.to], question->is_single_user);
    return wp_hindrance_may_pass(hindrance) &&
           (hindrance == WP_HINDRANCE_NONE || link.to < ways->goal_count ||
            !wp_page_takes_pins(from, question->is_single_user));
}

static gboolean is_in(const GArray *candidates, const WpPolicySet *choice, WpPolicy link) {
    for (guint i = 0; i < choice->count; i++) {
        WpPolicy other = g_array_index(candidates, WpPolicy, choice->items[i]);
        if (other.from == link.from && other.to == link.to)
            return TRUE;
    }
    return FALSE;
}

GArray *wp_find_candidates(const WpWhatIf *question, const WpWays *ways, WpPolicySet *baseline) {
    g_autoptr(GArray) pairs = list_pairs(question, ways);
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(WpPolicy));
    *baseline = (WpPolicySet){0};
    g_array_sort_with_data(pairs, most_readers_first, (void *)ways);
    for (guint i = 0; i < pairs->len && baseline->count < WP_ADVISED_LINKS; i++) {
        WpPolicy link = g_array_index(pairs, WpPolicy, i);
        if (link.to < ways->goal_count && way_of(ways, &link)->readers &&
            could_be_added(question, ways, link)) {
            baseline->items[baseline->count++] = candidates->len;
            g_array_append_val(candidates, link);
        }
    }

    g_array_sort_with_data(pairs, most_pull_first, (void *)ways);
    gboolean has_link[WP_MOST_GOAL_PAGES] = {0};
    guint taken[2] = {0}; /* by whether they lead to a goal */
    for (guint i = 0; i < pairs->len; i++) {
        WpPolicy link = g_array_index(pairs, WpPolicy, i);
        gboolean is_to_goal = link.to < ways->goal_count;
        if ((taken[is_to_goal] >= CANDIDATES_A_KIND && (!is_to_goal || has_link[link.to])) ||
            !could_be_added(question, ways, link))
            continue;
        taken[is_to_goal]++;
        if (is_to_goal)
            has_link[link.to] = TRUE;
        if (!is_in(candidates, baseline, link))
            g_array_append_val(candidates, link);
    }
    return candidates;
}
