#include "core/insight/journeys.h"

typedef struct {
    guint32 voter;
    guint view;
} Start;

static int by_voter(const void *left, const void *right) {
    const Start *a = left;
    const Start *b = right;
    return (a->voter > b->voter) - (a->voter < b->voter);
}

static GArray *find_starts(const WpTraffic *traffic) {
    const WpHistory *history = traffic->history;
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(Start));
    g_autofree gboolean *has_begun = g_new0(gboolean, history->visits + 1);
    for (guint i = 0; i < history->views->len; i++) {
        const WpPastView *view = wp_history_view(history, i);
        if (!traffic->views[i].page || has_begun[view->visit])
            continue;
        has_begun[view->visit] = TRUE;
        g_array_append_vals(starts, &(Start){traffic->views[i].voter, i}, 1);
    }
    g_array_sort(starts, by_voter);
    return starts;
}

static void clear_journey(void *journey) {
    g_array_unref(((WpJourney *)journey)->pages);
}

GArray *wp_journeys_new(const WpTraffic *traffic) {
    g_autoptr(GArray) starts = find_starts(traffic);
    GArray *journeys = g_array_sized_new(FALSE, FALSE, sizeof(WpJourney), starts->len);
    g_array_set_clear_func(journeys, clear_journey);
    g_autofree guint *last_journey = g_new0(guint, traffic->map->pages->len + 1); /* by page, from 1 */
    for (guint number = 1; number <= starts->len; number++) {
        GArray *pages = g_array_new(FALSE, FALSE, sizeof(WpPageId));
        for (guint next = g_array_index(starts, Start, number - 1).view + 1; next;) {
            const WpViewFacts *view = &traffic->views[next - 1];
            const WpPageId ends[] = {view->from, view->page}; /* the referrer's view may have gone unseen */
            for (gsize i = 0; i < G_N_ELEMENTS(ends); i++) {
                if (ends[i] && last_journey[ends[i]] != number)
                    g_array_append_val(pages, ends[i]);
                last_journey[ends[i]] = number;
            }
            next = view->next;
        }
        g_array_append_vals(journeys, &(WpJourney){g_array_index(starts, Start, number - 1).voter, pages}, 1);
    }
    return journeys;
}
