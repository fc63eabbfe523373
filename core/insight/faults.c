#include "core/insight/faults.h"

#include <math.h>

#include "core/map/visibility.h"

/* The click that went wrong, and the one back. */
#define CLICKS_A_DETOUR 2
#define STANDARD_ERRORS 2
#define FEWEST_CLICKS_UNREAD 5
#define CHANCES_A_LINK 3
#define FEWEST_DEPARTURES 20

static GArray *faults_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(WpFlaw));
}

static void add(GArray *faults, WpFlaw fault) {
    g_array_append_val(faults, fault);
}

static int worst_first(const void *left, const void *right) {
    const WpFlaw *a = left;
    const WpFlaw *b = right;
    if (a->saves != b->saves)
        return a->saves < b->saves ? 1 : -1;
    return (a->count < b->count) - (a->count > b->count);
}

static GArray *worst(GArray *faults, guint most) {
    g_array_sort(faults, worst_first);
    return g_array_set_size(faults, MIN(faults->len, most));
}

static const WpPage *existing_page(const WpTraffic *traffic, WpPageId id) {
    const WpPage *page = wp_map_page(traffic->map, id);
    return wp_may_show(page, &WP_AUDIENCE_OWNER) && wp_traffic_page(traffic, id) ? page : NULL;
}

GArray *wp_find_misleading_links(const WpTraffic *traffic, guint min_visitors, guint most) {
    GArray *faults = faults_new();
    for (guint i = 0; i < traffic->passages->len; i++) {
        const WpPassage *passage = &g_array_index(traffic->passages, WpPassage, i);
        if (passage->bounces < MAX(min_visitors, 1))
            continue;
        double usual =
            (double)(traffic->bounces - passage->bounces) / (traffic->clicks - passage->clicks + 1);
        double excess = passage->bounces - usual * passage->clicks;
        if (excess > STANDARD_ERRORS * sqrt(passage->clicks * usual * (1 - usual)))
            add(faults, (WpFlaw){passage->from, passage->to, passage->bounces, passage->clicks,
                                 CLICKS_A_DETOUR * excess});
    }
    return worst(faults, most);
}

static int by_number(const void *left, const void *right) {
    return (*(const WpPageId *)left > *(const WpPageId *)right) -
           (*(const WpPageId *)left < *(const WpPageId *)right);
}

/* 0 if there is none. */
static WpPageId commonest(GArray *pages) {
    g_array_sort(pages, by_number);
    WpPageId best = 0;
    for (guint i = 0, run = 0, longest = 0; i < pages->len; i++) {
        run =
            i > 0 && g_array_index(pages, WpPageId, i) == g_array_index(pages, WpPageId, i - 1) ? run + 1 : 1;
        best = run > longest ? g_array_index(pages, WpPageId, i) : best;
        longest = MAX(run, longest);
    }
    return best;
}

WpPageId wp_chosen_instead(const WpTraffic *traffic, WpPageId from, WpPageId to) {
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(WpPageId));
    for (guint32 i = traffic->first_arrival[to]; i < traffic->first_arrival[to + 1]; i++) {
        const WpViewFacts *view = &traffic->views[traffic->arrivals[i]];
        if (view->from != from || !view->bounced)
            continue;
        do
            view = &traffic->views[view->next - 1];
        while (view->page == from && view->next);
        if (view->from == from && view->page != to)
            g_array_append_val(chosen, view->page);
    }
    return commonest(chosen);
}

/* NULL for a link to the page itself, or to none that is known. */
static const WpPage *target_of(const WpTraffic *traffic, const WpPage *page, guint link) {
    const WpPage *to = wp_map_destination(traffic->map, page->facts.written[link].to);
    return to != page && wp_may_show(to, &WP_AUDIENCE_OWNER) ? to : NULL;
}

static gboolean is_dead_end(const WpTraffic *traffic, const WpPage *page, WpDeadEnd *kind) {
    const WpPageTraffic *sums = &traffic->pages[page->facts.id];
    gboolean is_read = page->facts.kind == WP_COPY_PAGE || page->facts.written_count > 0;
    *kind = is_read ? WP_DEAD_END_NO_LINKS : WP_DEAD_END_UNREAD;
    for (guint i = 0; i < page->facts.written_count; i++) {
        const WpPage *to = wp_map_destination(traffic->map, page->facts.written[i].to);
        if (to == page || (to && to->facts.kind == WP_COPY_GONE))
            continue;
        if (page->facts.written[i].in_main)
            return FALSE;
        *kind = WP_DEAD_END_MENUS_ONLY;
    }
    const double shares[] = {
        [WP_DEAD_END_NO_LINKS] = 0, [WP_DEAD_END_MENUS_ONLY] = 0.5, [WP_DEAD_END_UNREAD] = 0.9};
    return sums->stops >= shares[*kind] * sums->views;
}

GArray *wp_find_dead_ends(const WpTraffic *traffic, guint most) {
    GArray *faults = faults_new();
    for (WpPageId id = 1; id < traffic->map->pages->len; id++) {
        const WpPageTraffic *sums = &traffic->pages[id];
        const WpPage *page = sums->stops ? existing_page(traffic, id) : NULL;
        WpDeadEnd kind = 0;
        /* A reader who clicked their way there needs Back. One who came from outside may have what they came
         * for. */
        guint32 stranded = MIN(sums->stops, sums->views - sums->entries);
        if (page && is_dead_end(traffic, page, &kind) &&
            (kind != WP_DEAD_END_UNREAD || stranded >= FEWEST_CLICKS_UNREAD))
            add(faults, (WpFlaw){id, kind, sums->stops, sums->views,
                                 kind == WP_DEAD_END_MENUS_ONLY ? ceil(stranded / 2.0) : stranded});
    }
    return worst(faults, most);
}

static WpPageId commonest_source(const WpTraffic *traffic, WpPageId to) {
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(WpPageId));
    for (guint32 i = traffic->first_arrival[to]; i < traffic->first_arrival[to + 1]; i++)
        g_array_append_val(sources, traffic->views[traffic->arrivals[i]].from);
    return commonest(sources);
}

GArray *wp_find_orphans(const WpTraffic *traffic, guint most) {
    const WpMap *map = traffic->map;
    g_autofree guint8 *is_linked = g_new0(guint8, map->pages->len + 1);
    g_autofree guint8 *site_is_read = g_new0(guint8, map->sites->len + 1);
    for (WpPageId id = 1; id < map->pages->len; id++) {
        const WpPage *page = existing_page(traffic, id);
        for (guint i = 0; page && i < page->facts.written_count; i++) {
            const WpPage *to = target_of(traffic, page, i);
            is_linked[to ? to->facts.id : 0] = site_is_read[page->facts.site] = TRUE;
        }
    }
    for (guint i = 0; i < traffic->passages->len; i++) {
        const WpPassage *passage = &g_array_index(traffic->passages, WpPassage, i);
        if (passage->clicks > passage->by_panel && wp_map_page(map, passage->from)->facts.written_count == 0)
            is_linked[passage->to] = TRUE;
    }
    GArray *faults = faults_new();
    for (WpPageId id = 1; id < map->pages->len; id++) {
        const WpPage *page = is_linked[id] ? NULL : existing_page(traffic, id);
        if (page && site_is_read[page->facts.site] &&
            !g_str_equal(page->facts.path, wp_map_site(map, page->facts.site)->home))
            add(faults, (WpFlaw){.page = id, .count = traffic->pages[id].views});
    }
    worst(faults, most);
    for (guint i = 0; i < faults->len; i++)
        g_array_index(faults, WpFlaw, i).other =
            commonest_source(traffic, g_array_index(faults, WpFlaw, i).page);
    return faults;
}

static int by_link_and_voter(const void *left, const void *right) {
    const WpPastMiss *a = left;
    const WpPastMiss *b = right;
    if (a->from != b->from || a->address != b->address)
        return a->from != b->from ? by_number(&a->from, &b->from) : by_number(&a->address, &b->address);
    return (a->voter > b->voter) - (a->voter < b->voter);
}

GArray *wp_find_broken_links(const WpTraffic *traffic, guint most) {
    g_autoptr(GArray) misses = g_array_new(FALSE, FALSE, sizeof(WpPastMiss));
    for (guint i = 0; i < traffic->history->misses->len; i++) {
        WpPastMiss miss = g_array_index(traffic->history->misses, WpPastMiss, i);
        const WpPage *page =
            wp_period_has(&traffic->period, miss.time) ? wp_traffic_page(traffic, miss.from) : NULL;
        miss.from = page ? page->facts.id : 0;
        if (page)
            g_array_append_val(misses, miss);
    }
    g_array_sort(misses, by_link_and_voter);
    GArray *faults = faults_new();
    for (guint i = 0; i < misses->len; i++) {
        const WpPastMiss *miss = &g_array_index(misses, WpPastMiss, i);
        gboolean is_same_link = i > 0 && miss[-1].from == miss->from && miss[-1].address == miss->address;
        if (!is_same_link)
            add(faults, (WpFlaw){.page = miss->from, .other = miss->address});
        WpFlaw *fault = &g_array_index(faults, WpFlaw, faults->len - 1);
        fault->count++;
        fault->out_of += !is_same_link || miss[-1].voter != miss->voter;
        fault->saves = CLICKS_A_DETOUR * fault->out_of;
    }
    return worst(faults, most);
}

const WpPage *wp_unused_target(const WpTraffic *traffic, const WpPage *page, guint link) {
    const WpPage *to = page->facts.written[link].in_main ? target_of(traffic, page, link) : NULL;
    return to && !wp_traffic_passage(traffic, page->facts.id, to->facts.id) ? to : NULL;
}

GArray *wp_find_unused_links(const WpTraffic *traffic, guint most) {
    GArray *faults = faults_new();
    for (WpPageId id = 1; id < traffic->map->pages->len; id++) {
        guint32 departures = traffic->pages[id].clicks_out;
        const WpPage *page = departures >= FEWEST_DEPARTURES ? existing_page(traffic, id) : NULL;
        if (!page || traffic->pages[id].leavers < wp_map_min_visitors(traffic->map, page->facts.site))
            continue;
        WpFlaw fault = {.page = id};
        for (guint i = 0; i < page->facts.written_count; i++) {
            fault.out_of += page->facts.written[i].in_main && target_of(traffic, page, i);
            fault.count += wp_unused_target(traffic, page, i) != NULL;
        }
        if (fault.count > 0 && departures >= CHANCES_A_LINK * fault.out_of)
            add(faults, fault);
    }
    return worst(faults, most);
}
