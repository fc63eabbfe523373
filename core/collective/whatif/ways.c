#include "core/collective/whatif/ways.h"

#include "core/insight/journeys.h"
#include "core/map/visibility.h"

#define LONGEST_WAY 20
#define MOST_CLICKS_SAVED 4
/* So that a page has at most a hundred edges. */
#define LEAST_SHARE 0.01
/* A reader who might have gone a way counts this much beside one who did. */
#define GUESS_WEIGHT 0.1

G_STATIC_ASSERT(WP_MOST_GOAL_PAGES + 2 * WP_MOST_PROPOSALS < WP_MOST_MAPPED_PAGES);

static void take_in(WpWays *ways, const WpPage *page) {
    if (ways->places[page->facts.id] || ways->count == WP_MOST_MAPPED_PAGES)
        return;
    ways->pages[ways->count++] = page;
    ways->places[page->facts.id] = ways->count;
}

static gboolean is_goal(const WpWays *ways, WpPageId id) {
    return ways->places[id] && ways->places[id] <= ways->goal_count;
}

/* 0 if it reached none. */
static guint length_to_last_goal(const WpWays *ways, const GArray *journey) {
    guint length = journey->len;
    while (length > 0 && !is_goal(ways, g_array_index(journey, WpPageId, length - 1)))
        length--;
    return length;
}

/* The guess at how many of a page's visits would want another, if they were like all visits. */
static double wanted_by_chance(const WpWays *ways, double visits, double visits_of_other) {
    return GUESS_WEIGHT * visits * (visits_of_other + 1) / (ways->visits + 1);
}

typedef struct {
    const WpPage *page;
    double weight;
} Weighed;

static int heaviest_first(const void *left, const void *right) {
    const Weighed *a = left;
    const Weighed *b = right;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

/* Those that lie most often on the way to a goal, and then the most visited. */
static void choose_pages(WpWays *ways, const WpMap *map, const GArray *journeys) {
    g_autofree guint32 *on_the_way = g_new0(guint32, map->pages->len + 1);
    g_autofree struct {
        guint32 visiting, on_the_way;
    } *last_voter = g_malloc0_n(map->pages->len + 1, sizeof *last_voter);
    for (guint i = 0; i < journeys->len; i++) {
        const GArray *journey = g_array_index(journeys, WpJourney, i).pages;
        guint32 voter = g_array_index(journeys, WpJourney, i).voter;
        guint length = length_to_last_goal(ways, journey);
        ways->goal_visits += length > 0;
        for (guint step = 0; step < journey->len; step++) {
            WpPageId id = g_array_index(journey, WpPageId, step);
            ways->page_visits[id] += (guint32)wp_is_next_voter(&last_voter[id].visiting, voter);
            on_the_way[id] += step < length && wp_is_next_voter(&last_voter[id].on_the_way, voter);
        }
    }
    g_autoptr(GArray) visited = g_array_new(FALSE, FALSE, sizeof(Weighed));
    for (WpPageId id = 1; id < map->pages->len; id++) {
        Weighed page = {wp_map_page(map, id),
                        on_the_way[id] + wanted_by_chance(ways, ways->page_visits[id], ways->goal_visits)};
        if (ways->page_visits[id] && wp_may_show(page.page, &WP_AUDIENCE_OWNER))
            g_array_append_val(visited, page);
    }
    g_array_sort(visited, heaviest_first);
    ways->visited_pages = visited->len;
    for (guint i = 0; i < visited->len; i++)
        take_in(ways, g_array_index(visited, Weighed, i).page);
}

static void follow(WpWays *ways, const GArray *journey, guint32 voter) {
    for (guint end = length_to_last_goal(ways, journey); end-- > 0;) {
        guint32 to = ways->places[g_array_index(journey, WpPageId, end)];
        for (guint clicks = 1; to && clicks <= MIN(end, LONGEST_WAY); clicks++) {
            guint32 from = ways->places[g_array_index(journey, WpPageId, end - clicks)];
            if (!from || !wp_is_next_voter(&wp_way(ways, from - 1, to - 1)->last_voter, voter))
                continue;
            /* With no link between them, one step was by the panel or by way of a page seen before. */
            wp_way(ways, from - 1, to - 1)->pull += (float)CLAMP((int)clicks - 1, 1, MOST_CLICKS_SAVED);
            wp_way(ways, from - 1, to - 1)->readers++;
        }
    }
}

/* Readers who clicked to a page that links to a goal might have gone on to it. This is what tells the right
 * pages from the merely busy ones when nobody did. */
static void guess_onward(WpWays *ways, const WpMap *map, guint from, const WpPassage *passage) {
    const WpPageFacts *next = &wp_map_page(map, passage->to)->facts;
    for (guint i = 0; i < next->written_count; i++) {
        const WpPage *target = wp_map_destination(map, next->written[i].to);
        if (target && is_goal(ways, target->facts.id))
            wp_way(ways, from, ways->places[target->facts.id] - 1)->pull +=
                (float)(GUESS_WEIGHT * passage->clicks / next->written_count);
    }
}

static void read_passages(WpWays *ways, const WpTraffic *traffic, guint from) {
    WpPageId id = ways->pages[from]->facts.id;
    /* Not its views: a reader who comes back may click several of its links. */
    double departures = traffic->pages[id].clicks_out + traffic->pages[id].stops;
    for (guint32 i = traffic->first_passage[id]; i < traffic->first_passage[id + 1]; i++) {
        const WpPassage *passage = &g_array_index(traffic->passages, WpPassage, i);
        double share = passage->clicks / departures;
        if (share < LEAST_SHARE)
            continue;
        guess_onward(ways, traffic->map, from, passage);
        if (ways->places[passage->to])
            wp_way(ways, from, ways->places[passage->to] - 1)->share = (float)share;
    }
}

WpWays *wp_ways_new(const WpWhatIf *question) {
    const WpMap *map = question->traffic->map;
    g_autoptr(GArray) journeys = wp_journeys_new(question->traffic);
    WpWays *ways = g_new(WpWays, 1);
    *ways = (WpWays){.goal_count = question->goals->len,
                     .pages = g_new0(const WpPage *, WP_MOST_MAPPED_PAGES),
                     .places = g_new0(guint32, map->pages->len + 1),
                     .page_visits = g_new0(guint32, map->pages->len + 1),
                     .visits = journeys->len};
    for (guint i = 0; i < question->goals->len; i++)
        take_in(ways, question->goals->pdata[i]);
    for (guint i = 0; i < question->proposals->len; i++) {
        take_in(ways, g_array_index(question->proposals, WpNewLink, i).from);
        take_in(ways, g_array_index(question->proposals, WpNewLink, i).to);
    }
    choose_pages(ways, map, journeys);

    ways->ways = g_new0(WpWay, (gsize)ways->count * ways->count + 1);
    for (guint i = 0; i < journeys->len; i++)
        follow(ways, g_array_index(journeys, WpJourney, i).pages,
               g_array_index(journeys, WpJourney, i).voter);
    for (guint from = 0; from < ways->count; from++) {
        read_passages(ways, question->traffic, from);
        for (guint to = 0; to < ways->count; to++)
            wp_way(ways, from, to)->pull +=
                (float)wanted_by_chance(ways, ways->page_visits[ways->pages[from]->facts.id],
                                        MIN(ways->page_visits[ways->pages[to]->facts.id], ways->goal_visits));
    }
    return ways;
}

void wp_ways_free(WpWays *ways) {
    g_free((void *)ways->pages);
    g_free(ways->places);
    g_free(ways->page_visits);
    g_free(ways->ways);
    g_free(ways);
}
