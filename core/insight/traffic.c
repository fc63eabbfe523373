#include "core/insight/traffic.h"

#include <stdlib.h>

const WpPage *wp_traffic_page(const WpTraffic *traffic, WpPageId id) {
    const WpPage *page = wp_map_resolve(traffic->map, id);
    return page && (!traffic->period.site || page->facts.site == traffic->period.site) ? page : NULL;
}

static WpPageId present_id(const WpTraffic *traffic, WpPageId id) {
    const WpPage *page = wp_traffic_page(traffic, id);
    return page ? page->facts.id : 0;
}

static void select_views(WpTraffic *traffic) {
    const WpHistory *history = traffic->history;
    g_autofree guint32 *latest = g_new0(guint32, history->visits + 1);
    for (guint i = 0; i < history->views->len; i++) {
        const WpPastView *view = wp_history_view(history, i);
        WpViewFacts *facts = &traffic->views[i];
        if (!wp_period_has(&traffic->period, view->time) || !(facts->page = present_id(traffic, view->page)))
            continue;
        WpPageId from = present_id(traffic, view->from);
        facts->from = from == facts->page ? 0 : from;
        facts->parent = view->parent;
        facts->by_panel = view->place > 0;
        facts->is_return = view->is_return;
        if (latest[view->visit])
            traffic->views[latest[view->visit] - 1].next = i + 1;
        latest[view->visit] = i + 1;
        WpViewFacts *parent = view->parent && !view->is_return ? &traffic->views[view->parent - 1] : NULL;
        if (parent && parent->from != facts->page)
            parent->went_on = TRUE;
    }
}

/* Browsers take the page before from their cache, so the only sign of going back may be a second click there.
 */
static gboolean is_bounce(const WpTraffic *traffic, guint index) {
    const WpViewFacts *facts = &traffic->views[index];
    if (!facts->from || facts->went_on || !facts->next)
        return FALSE;
    const WpPastView *view = wp_history_view(traffic->history, index);
    const WpPastView *next = wp_history_view(traffic->history, facts->next - 1);
    const WpViewFacts *then = &traffic->views[facts->next - 1];
    gboolean is_back = then->page == facts->from || (then->from == facts->from && !next->is_return);
    return is_back && (view->reading_ms ? view->reading_ms : next->time - view->time) < WP_BOUNCE_MS;
}

/* After Back or a reload, a reader may still go on from the page. */
static void credit_returns(WpTraffic *traffic) {
    for (guint i = traffic->history->views->len; i-- > 0;) {
        WpViewFacts *facts = &traffic->views[i];
        const WpViewFacts *then = facts->next ? &traffic->views[facts->next - 1] : NULL;
        if (then && then->page == facts->page && then->is_return)
            facts->went_on |= then->went_on;
    }
}

static void sum_pages(WpTraffic *traffic) {
    for (guint i = 0; i < traffic->history->views->len; i++) {
        const WpPastView *view = wp_history_view(traffic->history, i);
        WpViewFacts *facts = &traffic->views[i];
        if (!facts->page || view->is_return)
            continue;
        facts->bounced = !!is_bounce(traffic, i);
        WpPageTraffic *page = &traffic->pages[facts->page];
        page->views++;
        page->entries += !facts->from;
        page->stops += !facts->went_on;
        page->bounces += facts->bounced;
        page->timed_views += view->reading_ms > 0;
        page->reading_ms += view->reading_ms;
        if (facts->from) {
            traffic->pages[facts->from].clicks_out++;
            traffic->clicks++;
            traffic->bounces += facts->bounced;
        }
    }
}

static gboolean is_click(const WpTraffic *traffic, guint index) {
    return traffic->views[index].from && !traffic->views[index].is_return;
}

static void sort_arrivals(WpTraffic *traffic) {
    guint pages = traffic->map->pages->len;
    for (WpPageId id = 0; id < pages; id++)
        traffic->first_arrival[id + 1] =
            traffic->first_arrival[id] + traffic->pages[id].views - traffic->pages[id].entries;
    traffic->arrivals = g_new(guint32, traffic->clicks + 1);
    g_autofree guint32 *next = g_memdup2(traffic->first_arrival, (pages + 1) * sizeof(guint32));
    for (guint i = 0; i < traffic->history->views->len; i++)
        if (is_click(traffic, i))
            traffic->arrivals[next[traffic->views[i].page]++] = i;
}

/* Dealing the arrivals out by the page that they left keeps them in the order of the page that they reached.
 */
static void sum_passages(WpTraffic *traffic) {
    guint pages = traffic->map->pages->len;
    g_autofree guint32 *next = g_new0(guint32, pages + 1);
    for (WpPageId id = 0; id < pages; id++)
        next[id + 1] = next[id] + traffic->pages[id].clicks_out;
    g_autofree guint32 *departures = g_new0(guint32, traffic->clicks + 1);
    for (guint i = 0; i < traffic->clicks; i++)
        departures[next[traffic->views[traffic->arrivals[i]].from]++] = traffic->arrivals[i];

    WpPassage *passage = NULL;
    for (guint i = 0; i < traffic->clicks; i++) {
        const WpViewFacts *facts = &traffic->views[departures[i]];
        if (!passage || passage->from != facts->from || passage->to != facts->page) {
            g_array_append_vals(traffic->passages, &(WpPassage){.from = facts->from, .to = facts->page}, 1);
            passage = &g_array_index(traffic->passages, WpPassage, traffic->passages->len - 1);
            traffic->first_passage[facts->from + 1]++;
        }
        passage->clicks++;
        passage->by_panel += facts->by_panel;
        passage->bounces += facts->bounced;
    }
    for (WpPageId id = 0; id < pages; id++)
        traffic->first_passage[id + 1] += traffic->first_passage[id];
}

WpTraffic *wp_traffic_new(const WpMap *map, const WpHistory *history, WpPeriod period) {
    WpTraffic *traffic = g_new(WpTraffic, 1);
    *traffic = (WpTraffic){.map = map,
                           .history = history,
                           .period = period,
                           .views = g_new0(WpViewFacts, history->views->len + 1),
                           .pages = g_new0(WpPageTraffic, map->pages->len + 1),
                           .passages = g_array_new(FALSE, FALSE, sizeof(WpPassage)),
                           .first_passage = g_new0(guint32, map->pages->len + 1),
                           .first_arrival = g_new0(guint32, map->pages->len + 1)};
    select_views(traffic);
    credit_returns(traffic);
    sum_pages(traffic);
    sort_arrivals(traffic);
    sum_passages(traffic);
    return traffic;
}

void wp_traffic_free(WpTraffic *traffic) {
    g_free(traffic->views);
    g_free(traffic->pages);
    g_array_unref(traffic->passages);
    g_free(traffic->first_passage);
    g_free(traffic->arrivals);
    g_free(traffic->first_arrival);
    g_free(traffic);
}

static int by_target(const void *to, const void *passage) {
    WpPageId wanted = *(const WpPageId *)to;
    return (wanted > ((const WpPassage *)passage)->to) - (wanted < ((const WpPassage *)passage)->to);
}

const WpPassage *wp_traffic_passage(const WpTraffic *traffic, WpPageId from, WpPageId to) {
    guint32 first = traffic->first_passage[from];
    guint32 count = traffic->first_passage[from + 1] - first;
    return count ? bsearch(&to, &g_array_index(traffic->passages, WpPassage, first), count, sizeof(WpPassage),
                           by_target)
                 : NULL;
}
