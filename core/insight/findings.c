#include "core/insight/findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/arrays.h"

/* Links that save the same clicks crowd each other out, so this many times the list's length are weighed. */
#define CANDIDATES_A_PLACE 8
#define LOOK_AHEAD 16
#define MOST_STEPS (3 * WP_AHEAD_CLICKS)

typedef struct {
    WpPageId from, to;
    guint32 saves;
    GArray *ends; /* guint32: the views whose ways it would shorten, one for each voter */
    guint32 last_voter;
} Candidate;

/* The way to one view: pages[0] is its own, and views[k] the click that led to pages[k]. */
typedef struct {
    WpPageId pages[WP_AHEAD_CLICKS + 1];
    guint32 views[WP_AHEAD_CLICKS];
    guint clicks;
    guint32 voter;
    gboolean is_by_panel;
} Way;

gboolean wp_traffic_has_link(const WpTraffic *traffic, WpPageId from, WpPageId to) {
    const WpPageFacts *facts = &wp_map_page(traffic->map, from)->facts;
    for (guint i = 0; i < facts->written_count; i++) {
        const WpPage *target = wp_map_destination(traffic->map, facts->written[i].to);
        if (facts->written[i].to == to || (target && target->facts.id == to))
            return TRUE;
    }
    const WpLinkTraffic *link_sums = facts->written_count ? NULL : wp_traffic_link(traffic, from, to);
    return link_sums && link_sums->clicks > link_sums->by_panel;
}

/* Loops are left out: in a log without referrers, each Back looks like a click. A way that has been at its
 * goal before is such a loop, and has no clicks. */
static inline Way way_to(const WpTraffic *traffic, guint32 index) {
    Way way = {.pages = {traffic->views[index].page},
               .voter = traffic->views[index].voter,
               .is_by_panel = traffic->views[index].by_panel};
    for (guint32 number = index + 1, steps = 0; number && steps < MOST_STEPS;
         number = traffic->views[number - 1].parent, steps++) {
        WpPageId from = traffic->views[number - 1].from;
        guint known = 0;
        while (known <= way.clicks && way.pages[known] != from)
            known++;
        if (!from || known > WP_AHEAD_CLICKS)
            break;
        if (known > way.clicks)
            way.views[way.clicks] = number - 1;
        way.pages[way.clicks = known] = from;
        if (known == 0)
            break;
    }
    return way;
}

/* A page's arrivals lie all over the history, so the memory is asked for those to come. */
static Way way_to_arrival(const WpTraffic *traffic, guint32 number) {
    __builtin_prefetch(&traffic->views[traffic->arrivals[MIN(number + LOOK_AHEAD, traffic->clicks - 1)]]);
    __builtin_prefetch(
        &traffic->views[traffic->views[traffic->arrivals[MIN(number + LOOK_AHEAD / 2, traffic->clicks - 1)]]
                            .parent]);
    return way_to(traffic, traffic->arrivals[number]);
}

/* A click in the panel stands for two at least. */
static guint saved_by(const Way *way, guint back) {
    return back == 1 ? (guint)way->is_by_panel : back - 1;
}

static int saving_most_first(const void *left, const void *right) {
    const Candidate *a = left;
    const Candidate *b = right;
    if (a->saves != b->saves)
        return a->saves < b->saves ? 1 : -1;
    return a->from != b->from ? WP_COMPARE(a->from, b->from) : WP_COMPARE(a->to, b->to);
}

static guint32 keep_best(GArray *candidates, guint most) {
    g_array_sort(candidates, saving_most_first);
    return candidates->len > most
               ? g_array_index(g_array_set_size(candidates, most), Candidate, most - 1).saves
               : 0;
}

static GArray *list_candidates(const WpTraffic *traffic, guint min_visitors, guint most) {
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    g_autofree struct {
        guint32 saves, ways, last_voter;
    } *sums = g_malloc0_n(traffic->map->pages->len + 1, sizeof *sums);
    g_autoptr(GArray) touched = g_array_new(FALSE, FALSE, sizeof(WpPageId));
    guint32 bar = 0;
    for (WpPageId to = 1; to < traffic->map->pages->len; to++) {
        if (!wp_may_show_id(traffic->map, to, &WP_AUDIENCE_OWNER))
            continue;
        for (guint32 i = traffic->first_arrival[to]; i < traffic->first_arrival[to + 1]; i++) {
            Way way = way_to_arrival(traffic, i);
            for (guint back = 1; back <= way.clicks; back++) {
                guint saved = saved_by(&way, back);
                if (!saved || !wp_is_next_voter(&sums[way.pages[back]].last_voter, way.voter))
                    continue;
                if (sums[way.pages[back]].ways++ == 0)
                    g_array_append_val(touched, way.pages[back]);
                sums[way.pages[back]].saves += saved;
            }
        }
        for (guint i = 0; i < touched->len; i++) {
            WpPageId from = g_array_index(touched, WpPageId, i);
            Candidate candidate = {.from = from, .to = to, .saves = sums[from].saves};
            if (candidate.saves > bar && sums[from].ways >= min_visitors &&
                wp_may_show_id(traffic->map, from, &WP_AUDIENCE_OWNER) &&
                !wp_traffic_has_link(traffic, from, to) &&
                g_array_append_val(candidates, candidate)->len == 2 * most)
                bar = keep_best(candidates, most);
            sums[from].saves = sums[from].ways = sums[from].last_voter = 0;
        }
        g_array_set_size(touched, 0);
    }
    keep_best(candidates, most);
    return candidates;
}

static void clear_candidate(void *candidate) {
    g_array_unref(((Candidate *)candidate)->ends);
}

/* One pass over a page's arrivals serves all the candidates that lead there. */
static void find_ends(const WpTraffic *traffic, GArray *candidates) {
    g_autofree Candidate **leaving = g_new0(Candidate *, traffic->map->pages->len + 1);
    Candidate *end = (Candidate *)(void *)candidates->data + candidates->len;
    for (Candidate *first = end - candidates->len; first < end; first++) {
        if (first->ends)
            continue;
        for (Candidate *other = first; other < end; other++)
            if (other->to == first->to) {
                other->ends = g_array_new(FALSE, FALSE, sizeof(guint32));
                leaving[other->from] = other;
            }
        for (guint32 i = traffic->first_arrival[first->to]; i < traffic->first_arrival[first->to + 1]; i++) {
            Way way = way_to_arrival(traffic, i);
            for (guint back = 1; back <= way.clicks; back++) {
                Candidate *candidate = leaving[way.pages[back]];
                if (candidate && candidate->to == first->to && saved_by(&way, back) &&
                    wp_is_next_voter(&candidate->last_voter, way.voter))
                    g_array_append_val(candidate->ends, traffic->arrivals[i]);
            }
        }
    }
    g_array_set_clear_func(candidates, clear_candidate);
}

/* The ways that the link would shorten, each cut at its start, less those with a click that is saved
 * already. */
static GArray *ways_along(const WpTraffic *traffic, const Candidate *link, const guint8 *is_saved) {
    GArray *ways = g_array_new(FALSE, FALSE, sizeof(Way));
    for (guint i = 0; i < link->ends->len; i++) {
        Way way = way_to(traffic, g_array_index(link->ends, guint32, i));
        guint back = 1;
        while (back <= way.clicks && !is_saved[way.views[back - 1]] && way.pages[back] != link->from)
            back++;
        if (back > way.clicks || is_saved[way.views[back - 1]] || !saved_by(&way, back))
            continue;
        way.clicks = back;
        g_array_append_val(ways, way);
    }
    return ways;
}

static guint32 total_saved(const GArray *ways) {
    guint32 saves = 0;
    for (guint i = 0; i < ways->len; i++)
        saves += MAX(g_array_index(ways, Way, i).clicks - 1, 1);
    return saves;
}

static int by_pages(const void *left, const void *right) {
    const Way *a = left;
    const Way *b = right;
    return a->clicks != b->clicks ? (int)a->clicks - (int)b->clicks
                                  : memcmp(a->pages, b->pages, (a->clicks + 1) * sizeof(WpPageId));
}

static void note_route(WpMissingLink *link, const Way *way, guint32 readers) {
    guint place = link->route_count;
    while (place > 0 && link->routes[place - 1].readers < readers)
        place--;
    if (place == WP_MOST_ROUTES)
        return;
    link->route_count = MIN(link->route_count + 1, WP_MOST_ROUTES);
    memmove(&link->routes[place + 1], &link->routes[place],
            (link->route_count - 1 - place) * sizeof(WpRoute));
    link->routes[place] = (WpRoute){.length = way->clicks + 1, .readers = readers};
    for (guint i = 0; i <= way->clicks; i++)
        link->routes[place].pages[i] = way->pages[way->clicks - i];
}

static WpMissingLink describe(const WpTraffic *traffic, const Candidate *candidate, GArray *ways) {
    WpMissingLink link = {.from = candidate->from, .to = candidate->to, .saves = candidate->saves};
    g_autoptr(GHashTable) visitors = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_array_sort(ways, by_pages);
    for (guint i = 0, first = 0; i < ways->len; i++) {
        const Way *way = &g_array_index(ways, Way, i);
        g_hash_table_add(visitors, (void *)&wp_history_view(traffic->history, way->views[0])->visitor);
        if (i + 1 == ways->len || by_pages(way, way + 1) != 0) {
            note_route(&link, way, i + 1 - first);
            first = i + 1;
        }
    }
    link.readers = g_hash_table_size(visitors);
    return link;
}

/* A candidate's saving only falls as others are chosen, so only the leader need be weighed again. */
GArray *wp_find_missing_links(const WpTraffic *traffic, guint min_visitors, guint most) {
    GArray *links = g_array_new(FALSE, FALSE, sizeof(WpMissingLink));
    g_autoptr(GArray) candidates = list_candidates(traffic, min_visitors, most * CANDIDATES_A_PLACE);
    if (candidates->len > 0)
        find_ends(traffic, candidates);
    g_autofree guint8 *is_saved = g_new0(guint8, traffic->history->views->len + 1);
    for (guint next = 0; next < candidates->len && links->len < most;) {
        Candidate *leader = &g_array_index(candidates, Candidate, next);
        g_autoptr(GArray) ways = ways_along(traffic, leader, is_saved);
        leader->saves = total_saved(ways);
        guint place = 0;
        for (; next + place + 1 < candidates->len && leader[place].saves < leader[place + 1].saves; place++) {
            Candidate overtaking = leader[place + 1];
            leader[place + 1] = leader[place];
            leader[place] = overtaking;
        }
        if (place > 0)
            continue;
        next++;
        WpMissingLink link = describe(traffic, leader, ways);
        if (link.readers < MAX(min_visitors, 1))
            continue;
        g_array_append_val(links, link);
        for (guint i = 0; i < ways->len; i++)
            for (guint click = 0; click < g_array_index(ways, Way, i).clicks; click++)
                is_saved[g_array_index(ways, Way, i).views[click]] = TRUE;
    }
    return links;
}

/* The click that went wrong, and the one back. */
#define CLICKS_A_DETOUR 2
#define STANDARD_ERRORS 2
#define FEWEST_CLICKS_UNREAD 5
#define CHANCES_A_LINK 3
#define FEWEST_DEPARTURES 20

static void add(GArray *flaws, WpFlaw flaw) {
    g_array_append_val(flaws, flaw);
}

static int worst_first(const void *left, const void *right) {
    const WpFlaw *a = left;
    const WpFlaw *b = right;
    return a->saves != b->saves ? WP_COMPARE(b->saves, a->saves) : WP_COMPARE(b->count, a->count);
}

static GArray *worst(GArray *flaws, guint most) {
    g_array_sort(flaws, worst_first);
    return g_array_set_size(flaws, MIN(flaws->len, most));
}

static const WpPage *existing_page(const WpTraffic *traffic, WpPageId id) {
    const WpPage *page = wp_map_page(traffic->map, id);
    return wp_may_show(page, &WP_AUDIENCE_OWNER) && wp_traffic_page(traffic, id) ? page : NULL;
}

GArray *wp_find_misleading_links(const WpTraffic *traffic, guint min_visitors, guint most) {
    GArray *flaws = g_array_new(FALSE, FALSE, sizeof(WpFlaw));
    for (guint i = 0; i < traffic->links->len; i++) {
        const WpLinkTraffic *link_sums = &g_array_index(traffic->links, WpLinkTraffic, i);
        if (link_sums->bounces < MAX(min_visitors, 1))
            continue;
        double usual =
            (double)(traffic->bounces - link_sums->bounces) / (traffic->clicks - link_sums->clicks + 1);
        double excess = link_sums->bounces - usual * link_sums->clicks;
        if (excess > STANDARD_ERRORS * sqrt(link_sums->clicks * usual * (1 - usual)))
            add(flaws, (WpFlaw){link_sums->from, link_sums->to, link_sums->bounces, link_sums->clicks,
                                CLICKS_A_DETOUR * excess});
    }
    return worst(flaws, most);
}

WP_DEFINE_RISING(by_number, WpPageId, )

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
    GArray *flaws = g_array_new(FALSE, FALSE, sizeof(WpFlaw));
    for (WpPageId id = 1; id < traffic->map->pages->len; id++) {
        const WpPageTraffic *sums = &traffic->pages[id];
        const WpPage *page = sums->stops ? existing_page(traffic, id) : NULL;
        WpDeadEnd kind = 0;
        /* A reader who clicked their way there needs Back. One who came from outside may have what they came
         * for. */
        guint32 stranded = MIN(sums->stops, sums->views - sums->entries);
        if (page && is_dead_end(traffic, page, &kind) &&
            (kind != WP_DEAD_END_UNREAD || stranded >= FEWEST_CLICKS_UNREAD))
            add(flaws, (WpFlaw){id, kind, sums->stops, sums->views,
                                kind == WP_DEAD_END_MENUS_ONLY ? ceil(stranded / 2.0) : stranded});
    }
    return worst(flaws, most);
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
    for (guint i = 0; i < traffic->links->len; i++) {
        const WpLinkTraffic *link_sums = &g_array_index(traffic->links, WpLinkTraffic, i);
        if (link_sums->clicks > link_sums->by_panel &&
            wp_map_page(map, link_sums->from)->facts.written_count == 0)
            is_linked[link_sums->to] = TRUE;
    }
    GArray *flaws = g_array_new(FALSE, FALSE, sizeof(WpFlaw));
    for (WpPageId id = 1; id < map->pages->len; id++) {
        const WpPage *page = is_linked[id] ? NULL : existing_page(traffic, id);
        if (page && site_is_read[page->facts.site] &&
            !g_str_equal(page->facts.path, wp_map_site(map, page->facts.site)->home))
            add(flaws, (WpFlaw){.page = id, .count = traffic->pages[id].views});
    }
    worst(flaws, most);
    for (guint i = 0; i < flaws->len; i++)
        g_array_index(flaws, WpFlaw, i).other =
            commonest_source(traffic, g_array_index(flaws, WpFlaw, i).page);
    return flaws;
}

static int by_link_and_voter(const void *left, const void *right) {
    const WpPastMiss *a = left;
    const WpPastMiss *b = right;
    if (a->from != b->from || a->address != b->address)
        return a->from != b->from ? by_number(&a->from, &b->from) : by_number(&a->address, &b->address);
    return WP_COMPARE(a->voter, b->voter);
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
    GArray *flaws = g_array_new(FALSE, FALSE, sizeof(WpFlaw));
    for (guint i = 0; i < misses->len; i++) {
        const WpPastMiss *miss = &g_array_index(misses, WpPastMiss, i);
        gboolean is_same_link = i > 0 && miss[-1].from == miss->from && miss[-1].address == miss->address;
        if (!is_same_link)
            add(flaws, (WpFlaw){.page = miss->from, .other = miss->address});
        WpFlaw *flaw = &g_array_index(flaws, WpFlaw, flaws->len - 1);
        flaw->count++;
        flaw->out_of += !is_same_link || miss[-1].voter != miss->voter;
        flaw->saves = CLICKS_A_DETOUR * flaw->out_of;
    }
    return worst(flaws, most);
}

const WpPage *wp_unused_target(const WpTraffic *traffic, const WpPage *page, guint link) {
    const WpPage *to = page->facts.written[link].in_main ? target_of(traffic, page, link) : NULL;
    return to && !wp_traffic_link(traffic, page->facts.id, to->facts.id) ? to : NULL;
}

GArray *wp_find_unused_links(const WpTraffic *traffic, guint most) {
    GArray *flaws = g_array_new(FALSE, FALSE, sizeof(WpFlaw));
    for (WpPageId id = 1; id < traffic->map->pages->len; id++) {
        guint32 departures = traffic->pages[id].clicks_out;
        const WpPage *page = departures >= FEWEST_DEPARTURES ? existing_page(traffic, id) : NULL;
        if (!page || traffic->pages[id].leavers < wp_map_min_visitors(traffic->map, page->facts.site))
            continue;
        WpFlaw flaw = {.page = id};
        for (guint i = 0; i < page->facts.written_count; i++) {
            flaw.out_of += page->facts.written[i].in_main && target_of(traffic, page, i);
            flaw.count += wp_unused_target(traffic, page, i) != NULL;
        }
        if (flaw.count > 0 && departures >= CHANCES_A_LINK * flaw.out_of)
            add(flaws, flaw);
    }
    return worst(flaws, most);
}
