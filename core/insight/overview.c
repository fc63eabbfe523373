#include "core/insight/overview.h"

#include <string.h>

#include "core/arrays.h"
#include "core/insight/findings.h"

static guint timeline_place(const WpTimeline *timeline, gint64 time) {
    return (guint)((time - timeline->first) / timeline->step);
}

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

/* What a click in the panel saves, for each of the traffic's links. */
static guint8 *savings_of(const WpTraffic *traffic) {
    g_autofree WpPageId *reached_from = g_new0(WpPageId, traffic->map->pages->len + 1);
    g_autofree guint8 *clicks = g_new0(guint8, traffic->map->pages->len + 1);
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(WpPageId));
    Paths paths = {traffic, reached_from, clicks, queue, 0, MOST_STEPS};
    guint8 *savings = g_new0(guint8, traffic->links->len + 1);
    for (guint i = 0; i < traffic->links->len; i++) {
        const WpLinkTraffic *link_sums = &g_array_index(traffic->links, WpLinkTraffic, i);
        if (link_sums->by_panel > 0 && !wp_traffic_has_link(traffic, link_sums->from, link_sums->to)) {
            guint distance = clicks_between(&paths, link_sums->from, link_sums->to);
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
        const WpLinkTraffic *by_panel =
            view->place && facts->from ? wp_traffic_link(traffic, facts->from, facts->page) : NULL;
        WpTotals *sums[] = {&totals, &stretches[timeline_place(timeline, view->time)]};
        for (gsize k = 0; k < G_N_ELEMENTS(sums); k++) {
            sums[k]->visits += !has_begun[view->visit];
            sums[k]->views++;
            sums[k]->clicks += facts->from != 0;
            sums[k]->bounces += facts->bounced;
            sums[k]->panel_clicks += by_panel != NULL;
            sums[k]->clicks_saved +=
                by_panel ? savings[by_panel - &g_array_index(traffic->links, WpLinkTraffic, 0)] : 0;
        }
        has_begun[view->visit] = TRUE;
    }
    return totals;
}

typedef struct {
    guint stretch;
    WpPageId to;
    WpRule rule;
} Vote;

WP_DEFINE_RISING(by_stretch, Vote, .stretch)

static GArray *votes_for_links_of(const WpTraffic *traffic, const WpTimeline *timeline, WpPageId page) {
    GArray *votes = g_array_new(FALSE, FALSE, sizeof(Vote));
    for (guint i = 0; i < traffic->history->views->len; i++) {
        const WpPastView *view = wp_history_view(traffic->history, i);
        const WpViewFacts *click = &traffic->views[i];
        if (!click->from || view->is_return)
            continue;
        Vote vote = {timeline_place(timeline, view->time), click->page, WP_RULE_FREQUENCY};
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

static void clear_link(void *link) {
    g_free(((WpLinkHistory *)link)->places);
}

static guint8 *places_of(GArray *histories, WpPageId page, guint stretches) {
    for (guint i = 0; i < histories->len; i++)
        if (g_array_index(histories, WpLinkHistory, i).page == page)
            return g_array_index(histories, WpLinkHistory, i).places;
    WpLinkHistory link = {page, g_new0(guint8, stretches)};
    g_array_append_val(histories, link);
    return link.places;
}

GArray *wp_link_histories(const WpTraffic *traffic, const WpTimeline *timeline, WpPageId from,
                          const WpBonuses *bonuses) {
    GArray *histories = wp_array_new(sizeof(WpLinkHistory), clear_link);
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
        WpTop ten;
        wp_top_begin(&ten, WP_LIST_LENGTH);
        for (guint i = 0; i < linked->len; i++) {
            WpPageId to = g_array_index(linked, WpPageId, i);
            wp_top_offer(&ten, (WpRanked){.page = wp_map_page(traffic->map, to), .score = weights[to]});
        }
        for (guint i = 0; i < ten.count; i++)
            places_of(histories, ten.items[i].page->facts.id, timeline->count)[stretch] = (guint8)(i + 1);
    }
    return histories;
}

typedef struct {
    const WpPage *from, *to;
    guint32 votes;
    gboolean is_used;
} Click;

static int by_wear(const void *left, const void *right) {
    const Click *a = left, *b = right;
    if (a->votes != b->votes)
        return a->votes > b->votes ? -1 : 1;
    return WP_COMPARE(b->to->facts.id, a->to->facts.id);
}

static GArray *gather_clicks(const WpMap *map, const WpAudience *audience) {
    GArray *clicks = g_array_new(FALSE, FALSE, sizeof(Click));
    for (WpPageId id = 1; id < map->pages->len; id++) {
        const WpPage *from = wp_map_page(map, id);
        for (guint i = 0; wp_may_show(from, audience) && i < from->links.count; i++) {
            const WpLink *link = &from->links.items[i];
            Click click = {from, wp_map_resolve(map, link->to), link->votes[WP_RULE_FREQUENCY], FALSE};
            if (click.votes && click.to != from && wp_may_show(click.to, audience))
                g_array_append_val(clicks, click);
        }
    }
    g_array_sort(clicks, by_wear);
    return clicks;
}

static gboolean passes(const WpWornPath *path, const WpPage *page) {
    for (guint i = 0; i < path->length; i++)
        if (path->pages[i] == page)
            return TRUE;
    return FALSE;
}

/* Adds the most clicked link at either end. One that is far less worn would only weaken the path. */
static gboolean extend(WpWornPath *path, GArray *clicks, guint32 first_votes) {
    for (guint i = 0; i < clicks->len && path->length < WP_WORN_STEPS; i++) {
        Click *click = &g_array_index(clicks, Click, i);
        if (click->votes <= first_votes / 2)
            break;
        if (click->is_used)
            continue;
        if (click->from == path->pages[path->length - 1] && !passes(path, click->to)) {
            path->pages[path->length] = click->to;
        } else if (click->to == path->pages[0] && !passes(path, click->from)) {
            memmove(path->pages + 1, path->pages, path->length * sizeof *path->pages);
            path->pages[0] = click->from;
        } else {
            continue;
        }
        path->length++;
        path->votes = MIN(path->votes, click->votes);
        return click->is_used = TRUE;
    }
    return FALSE;
}

guint wp_worn_paths(const WpMap *map, const WpAudience *audience, WpWornPath *paths, guint room) {
    g_autoptr(GArray) clicks = gather_clicks(map, audience);
    guint count = 0;
    for (guint i = 0; i < clicks->len && count < room; i++) {
        Click *click = &g_array_index(clicks, Click, i);
        if (click->is_used)
            continue;
        click->is_used = TRUE;
        WpWornPath path = {{click->from, click->to}, 2, click->votes};
        while (extend(&path, clicks, click->votes))
            continue;
        guint place = count++;
        for (; place > 0 && paths[place - 1].votes < path.votes; place--)
            paths[place] = paths[place - 1];
        paths[place] = path;
    }
    return count;
}
