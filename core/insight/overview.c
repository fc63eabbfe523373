#include "core/insight/overview.h"

#include "core/insight/missing.h"

#define HOUR_MS ((gint64)3600 * 1000)
#define DAY_MS (24 * HOUR_MS)
#define MOST_HOURS 72
#define MOST_STRETCHES 200
/* Past this many links followed in all, a shortcut is taken to have saved just one click. */
#define MOST_STEPS 10000000

static gint64 round_down(gint64 time, gint64 step) {
    return time - (time % step + step) % step;
}

WpTimeline wp_timeline_of(const WpTraffic *traffic) {
    gint64 first = G_MAXINT64;
    gint64 last = G_MININT64;
    for (guint i = 0; i < traffic->history->views->len; i++)
        if (traffic->views[i].page) {
            first = MIN(first, wp_history_view(traffic->history, i)->time);
            last = MAX(last, wp_history_view(traffic->history, i)->time);
        }
    if (first > last)
        return (WpTimeline){.step = DAY_MS};
    first = round_down(traffic->period.first > G_MININT64 ? traffic->period.first : first, DAY_MS);
    last = traffic->period.end < G_MAXINT64 ? traffic->period.end - 1 : last;
    gint64 step = last - first < MOST_HOURS * HOUR_MS ? HOUR_MS : DAY_MS;
    if ((last - first) / step >= MOST_STRETCHES)
        step = 7 * DAY_MS * ((last - first) / (7 * DAY_MS * MOST_STRETCHES) + 1);
    return (WpTimeline){first, step, (guint)((last - first) / step + 1)};
}

typedef struct {
    const WpTraffic *traffic;
    WpPageId *reached_from; /* by id: the start of the latest search that came there */
    guint8 *clicks;         /* by id: how far that was */
    GArray *queue;
    guint next;
    gint64 steps_left;
} Paths;

/* A breadth-first search from `from`, which goes on where the last one from there stopped. 0 if it finds
 * none. */
static guint clicks_between(Paths *paths, WpPageId from, WpPageId to) {
    if (paths->queue->len == 0 || g_array_index(paths->queue, WpPageId, 0) != from) {
        g_array_append_val(g_array_set_size(paths->queue, 0), from);
        paths->next = paths->clicks[from] = 0;
        paths->reached_from[from] = from;
    }
    while (paths->reached_from[to] != from && paths->next < paths->queue->len && paths->steps_left > 0) {
        const WpPageFacts *facts =
            &wp_map_page(paths->traffic->map, g_array_index(paths->queue, WpPageId, paths->next++))->facts;
        paths->steps_left -= facts->written_count;
        for (guint i = 0; i < facts->written_count && paths->clicks[facts->id] < WP_AHEAD_CLICKS; i++) {
            const WpPage *page = wp_map_destination(paths->traffic->map, facts->written[i].to);
            if (!page || paths->reached_from[page->facts.id] == from)
                continue;
            paths->reached_from[page->facts.id] = from;
            paths->clicks[page->facts.id] = paths->clicks[facts->id] + 1;
            g_array_append_val(paths->queue, page->facts.id);
        }
    }
    return paths->reached_from[to] == from ? paths->clicks[to] : 0;
}

/* What a click in the panel saves, for each of the traffic's passages. */
static guint8 *savings_of(const WpTraffic *traffic) {
    g_autofree WpPageId *reached_from = g_new0(WpPageId, traffic->map->pages->len + 1);
    g_autofree guint8 *clicks = g_new0(guint8, traffic->map->pages->len + 1);
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(WpPageId));
    Paths paths = {traffic, reached_from, clicks, queue, 0, MOST_STEPS};
    guint8 *savings = g_new0(guint8, traffic->passages->len + 1);
    for (guint i = 0; i < traffic->passages->len; i++) {
        const WpPassage *passage = &g_array_index(traffic->passages, WpPassage, i);
        if (passage->by_panel > 0 && !wp_traffic_has_link(traffic, passage->from, passage->to)) {
            guint distance = clicks_between(&paths, passage->from, passage->to);
            savings[i] = (guint8)(MAX(distance, 2) - 1);
        }
    }
    return savings;
}

WpTotals wp_sum_up(const WpTraffic *traffic, const WpTimeline *timeline, WpTotals *stretches) {
    g_autofree guint8 *savings = savings_of(traffic);
    g_autofree guint8 *has_begun = g_new0(guint8, traffic->history->visits + 1);
    WpTotals totals = {0};
    for (guint i = 0; i < traffic->history->views->len; i++) {
        const WpPastView *view = wp_history_view(traffic->history, i);
        const WpViewFacts *facts = &traffic->views[i];
        if (!facts->page || view->is_return)
            continue;
        const WpPassage *by_panel =
            view->place && facts->from ? wp_traffic_passage(traffic, facts->from, facts->page) : NULL;
        WpTotals *sums[] = {&totals, &stretches[wp_timeline_place(timeline, view->time)]};
        for (gsize k = 0; k < G_N_ELEMENTS(sums); k++) {
            sums[k]->visits += !has_begun[view->visit];
            sums[k]->views++;
            sums[k]->clicks += facts->from != 0;
            sums[k]->bounces += facts->bounced;
            sums[k]->panel_clicks += by_panel != NULL;
            sums[k]->clicks_saved +=
                by_panel ? savings[by_panel - &g_array_index(traffic->passages, WpPassage, 0)] : 0;
        }
        has_begun[view->visit] = TRUE;
    }
    return totals;
}
