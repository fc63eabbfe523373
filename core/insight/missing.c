#include "core/insight/missing.h"

#include <stdlib.h>
#include <string.h>

#include "core/map/visibility.h"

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
    const WpPassage *passage = facts->written_count ? NULL : wp_traffic_passage(traffic, from, to);
    return passage && passage->clicks > passage->by_panel;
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
    return a->from != b->from ? (a->from > b->from) - (a->from < b->from) : (a->to > b->to) - (a->to < b->to);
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

/* The ways that the link would shorten, each cut at its start, less those with a click that is saved already.
 */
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
