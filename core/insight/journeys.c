#include "core/insight/journeys.h"

typedef struct {
    gint64 time;
    guint view;
} Start;

static int by_time(const void *left, const void *right) {
    const Start *a = left;
    const Start *b = right;
    return (a->time > b->time) - (a->time < b->time);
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
        g_array_append_vals(starts, &(Start){view->time, i}, 1);
    }
    g_array_sort(starts, by_time);
    return starts;
}

GPtrArray *wp_journeys_new(const WpTraffic *traffic) {
    g_autoptr(GArray) starts = find_starts(traffic);
    GPtrArray *journeys = g_ptr_array_new_full(starts->len, (GDestroyNotify)g_array_unref);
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
        g_ptr_array_add(journeys, pages);
    }
    return journeys;
}
