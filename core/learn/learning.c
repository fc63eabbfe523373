#include "core/learn/learning.h"

#include "core/learn/readers.h"
#include "core/learn/repeats.h"

#define TOP_PLACE_SHARE 0.55F
#define SHARE_A_PLACE 0.05F
/* Far too few to push an address's own voter records out, after which it would pass for a new visitor. */
#define EVENTS_AN_ADDRESS 20000

struct WpLearning {
    WpMap *map;
    const WpLearnSettings *settings;
    WpTrails *trails;
    WpVoters *voters;
    WpQuota *events;
    WpReaders *readers;
    guint32 visits;
};

WpLearning *wp_learning_new(WpMap *map, const WpLearnSettings *settings) {
    WpLearning *learning = g_new0(WpLearning, 1);
    learning->map = map;
    learning->settings = settings;
    map->min_visitors = settings->min_visitors;
    learning->events = wp_quota_new(EVENTS_AN_ADDRESS);
    learning->trails = wp_trails_new(settings->most_visitors);
    learning->voters = wp_voters_new(settings->most_visitors, WP_VOTER_BITS);
    learning->readers = wp_readers_new(settings->most_visitors);
    return learning;
}

WpLearning *wp_learning_new_without_votes(const WpMap *map, const WpLearnSettings *settings) {
    WpLearning learning = {.map = (WpMap *)map,
                           .settings = settings,
                           .trails = wp_trails_new(settings->most_visitors),
                           .readers = wp_readers_new(settings->most_visitors)};
    return g_memdup2(&learning, sizeof learning);
}

void wp_learning_free(WpLearning *learning) {
    wp_trails_free(learning->trails);
    g_clear_pointer(&learning->voters, wp_voters_free);
    g_clear_pointer(&learning->events, wp_quota_free);
    wp_readers_free(learning->readers);
    g_free(learning);
}

gint64 wp_learning_first_needed_event(const WpLearning *learning) {
    return wp_voters_first_event(learning->voters);
}

gboolean wp_learning_is_robot(const WpLearning *learning, const WpEvent *event) {
    return wp_readers_is_robot(learning->readers, event);
}

const WpTrails *wp_learning_trails(const WpLearning *learning) {
    return learning->trails;
}

static void reweigh(const WpVoting *voting, WpTrailView *view) {
    wp_votes_update(voting, view);
    wp_cooccurrence_update(voting, view);
}

static void note_reading(const WpVoting *voting, WpTrailView *view, gint64 milliseconds) {
    const WpPage *page = wp_map_page(voting->map, view->page);
    if (!(page ? wp_settings_on(voting, page) : voting->settings)->dwell || view->went_on)
        return;
    float credit = wp_credit_for_reading(milliseconds);
    view->credit = view->was_timed ? MAX(credit, view->credit) : credit;
    view->was_timed = TRUE;
    reweigh(voting, view);
}

/* A link at the top of the panel is clicked partly because it is there; one at the bottom, on its merits. */
static void note_place(const WpVoting *voting, WpTrailView *view) {
    guint place = voting->event->value >> WP_VIEW_PLACE_SHIFT;
    if (place == 0)
        return;
    view->was_offered = TRUE;
    view->share = MIN(1, TOP_PLACE_SHARE + SHARE_A_PLACE * (float)(place - 1));
    reweigh(voting, view);
}

/* Without the script, going straight back is the only sign of how long a page was read. */
static void note_return_to(const WpVoting *voting, WpTrailView *left, const WpPage *page) {
    if (left && !left->was_timed && wp_map_resolve(voting->map, left->from) == page)
        note_reading(voting, left, voting->event->time - left->time);
}

/* A referrer cut down to its origin reads as a click from "/", which may never have happened. */
static gboolean may_be_shortened(const WpVoting *voting, const WpPage *referrer, const WpPage *page) {
    if (voting->event->value & WP_VIEW_ANNOUNCED || !g_str_equal(referrer->facts.path, "/"))
        return FALSE;
    const WpTrailView *last = wp_visitor_latest(voting->visitor, voting->map, NULL);
    const WpPage *last_page = last ? wp_map_resolve(voting->map, last->page) : NULL;
    if (last_page == wp_map_resolve(voting->map, referrer->facts.id))
        return FALSE;
    return voting->event->value & WP_VIEW_SHORTENS || page->facts.shortens_referrer ||
           (last_page && (last->flags & WP_VIEW_SHORTENS || last_page->facts.shortens_referrer));
}

/* Where no referrer names a page. */
static const WpTrailView *last_view_before(const WpVoting *voting, const WpPage *page) {
    if (!(voting->event->value & WP_VIEW_FROM_SITE))
        return wp_visitor_latest(voting->visitor, voting->map, NULL);
    return voting->event->value & WP_VIEW_BY_TIME
               ? wp_visitor_latest_on_site(voting->visitor, voting->map, page->facts.site)
               : wp_visitor_latest_on_host(voting->visitor, voting->map, voting->event->referrer);
}

static const WpPage *true_referrer(const WpVoting *voting, const WpPage *page) {
    if (voting->event->value & (WP_VIEW_FROM_SITE | WP_VIEW_BY_TIME)) {
        const WpTrailView *left = last_view_before(voting, page);
        return left && voting->event->time >= left->time &&
                       voting->event->time - left->time < WP_VISIT_PAUSE_MS
                   ? wp_map_resolve(voting->map, left->page)
                   : NULL;
    }
    const WpPage *named = wp_map_page(voting->map, voting->event->referrer);
    if (!named || may_be_shortened(voting, named, page))
        return NULL;
    return wp_map_resolve(voting->map, named->facts.id);
}

static void click(const WpVoting *voting, WpTrailView *view, WpTrailView *parent) {
    view->from = parent->page;
    view->before = parent->from;
    view->parent = parent->number;
    view->visit = parent->visit;
    view->whole_visit = parent->whole_visit;
    view->credit = 1;
    view->was_timed = FALSE;
    parent->has_child = TRUE;
    const WpPage *page = wp_map_resolve(voting->map, view->page);
    if (wp_map_resolve(voting->map, parent->from) == page) {
        note_return_to(voting, parent, page);
    } else {
        parent->went_on = TRUE;
        parent->credit = 1;
    }
    if (voting->voters && voting->viewer == WP_BY_READER)
        wp_votes_cast(voting, view);
    if (view->voted & 1U << WP_RULE_FREQUENCY) { /* a repeated click teaches nothing */
        wp_cooccurrence_join(voting, parent);
        wp_cooccurrence_join(voting, view);
    }
    reweigh(voting, parent);
    reweigh(voting, view);
}

static WpTrailView *begin_visit(WpLearning *learning, const WpVoting *voting, const WpPage *page) {
    WpTrailView *view = wp_visitor_add_view(voting->visitor, page->facts.id);
    view->visit = view->whole_visit = ++learning->visits;
    return view;
}

/* A referrer makes a click even if that view was never seen. Adds a view if so. */
static guint32 view_of_referrer(WpLearning *learning, const WpVoting *voting, const WpPage *referrer) {
    WpTrailView *view = wp_view_left(voting, referrer);
    if (!view) {
        view = begin_visit(learning, voting, referrer);
        view->flags = WP_VIEW_WITNESSES; /* so that no later report is taken for it */
    }
    return view->number;
}

/* `number` is that of the view that the click led to; 0 for a new one. */
static WpTrailView *place_click(WpLearning *learning, const WpVoting *voting, const WpPage *page,
                                const WpPage *referrer, guint32 number) {
    guint32 parent = view_of_referrer(learning, voting, referrer);
    WpTrailView *view = wp_visitor_view(voting->visitor, number);
    if (!view) {
        /* The new view must not push its own parent out of a full trail. */
        if (wp_visitor_newest(voting->visitor)->number - parent == WP_TRAIL_VIEWS - 1)
            parent = wp_visitor_renew_oldest(voting->visitor)->number;
        view = wp_visitor_add_view(voting->visitor, page->facts.id);
    }
    click(voting, view, wp_visitor_view(voting->visitor, parent));
    return view;
}

/* A return to the visit's first page starts a new trail, since nothing leads there, but no new visit. */
static WpTrailView *place_entry(WpLearning *learning, const WpVoting *voting, const WpPage *page,
                                gboolean is_return) {
    WpHabits *habits = wp_visitor_habits(voting->visitor);
    WpTrailView *view = begin_visit(learning, voting, page);
    if (is_return && habits->visit) {
        view->whole_visit = habits->visit;
    } else {
        habits->landing = view->page;
        habits->visit = view->visit;
        habits->source = voting->event->source;
    }
    return view;
}

static WpTrailView *place_view(WpLearning *learning, const WpVoting *voting, const WpPage *page,
                               WpViewUpdate *update) {
    const WpEvent *event = voting->event;
    const WpPage *referrer = true_referrer(voting, page);
    WpRepeat repeat = wp_repeat_of(voting, page, referrer);
    WpTrailView *view = repeat.earlier;
    gboolean is_witness = repeat.kind == WP_REPEAT_WITNESS;
    gboolean is_unplaced = repeat.kind == WP_REPEAT_NONE || (is_witness && !view->from && !view->has_child);
    update->is_click = is_unplaced && referrer && referrer != page && !(event->value & WP_VIEW_RETURN);
    update->is_return = repeat.kind == WP_REPEAT_RETURN || repeat.kind == WP_REPEAT_LANDING;

    if (update->is_click)
        view = place_click(learning, voting, page, referrer, is_witness ? view->number : 0);
    else if (repeat.kind == WP_REPEAT_RETURN)
        note_return_to(voting, wp_visitor_latest(voting->visitor, voting->map, NULL), page);
    else if (!is_witness)
        view = place_entry(learning, voting, page, update->is_return);

    wp_visitor_habits(voting->visitor)->last_time = event->time;
    if (is_witness && view->event) {
        view->flags |= (guint8)event->value;
    } else {
        view->event = event->id;
        view->time = event->time;
        view->flags = (guint8)event->value;
    }
    return view;
}

static WpViewUpdate apply_view(WpLearning *learning, const WpVoting *voting, const WpPage *page) {
    WpTrailView *view = wp_visitor_latest(voting->visitor, voting->map, page);
    /* Otherwise a made-up beacon's effect would tell a hidden page from an unknown one. */
    if (!(view && view->event) && !(voting->event->value & (WP_VIEW_SERVED | WP_VIEW_TRUSTED)) &&
        wp_visibility_of(page) != WP_VISIBILITY_PUBLIC)
        return (WpViewUpdate){0};
    WpViewUpdate update = {.page = page->facts.id};
    view = place_view(learning, voting, page, &update);
    note_place(voting, view);
    wp_visitor_show_view(voting->visitor, view);
    const WpTrailView *parent = wp_visitor_view(voting->visitor, view->parent);
    update.view = view->event;
    update.from = view->from;
    update.parent_view = parent ? parent->event : 0;
    update.visit = view->whole_visit;
    update.trail = view->visit;
    update.source =
        wp_if_same_site(page, wp_map_resolve(voting->map, view->from)) ? 0 : voting->event->source;
    return update;
}

/* A list is a visit without clicks. */
static void apply_listing(WpLearning *learning, const WpVoting *voting, const WpPage *page) {
    const WpTrailView *last = wp_visitor_newest(voting->visitor);
    gboolean was_listed = voting->event->value == WP_LISTED_BEFORE;
    gboolean starts_again = was_listed && last && last->flags != WP_LISTED_BEFORE;
    guint32 visit = last && !starts_again ? last->visit : ++learning->visits;
    WpTrailView *view = wp_visitor_add_view(voting->visitor, page->facts.id);
    view->visit = visit;
    view->flags = (guint8)voting->event->value;
    WpVoting listing = *voting;
    listing.map_has_it |= was_listed;
    wp_cooccurrence_join(&listing, view);
    wp_cooccurrence_update(&listing, view);
}

static WpViewUpdate apply(WpLearning *learning, const WpVoting *voting, const WpPage *page) {
    const WpEvent *event = voting->event;
    if (wp_event_is_view(event))
        return apply_view(learning, voting, page);
    if (event->kind == WP_EVENT_LISTED)
        apply_listing(learning, voting, page);

    WpTrailView *view = wp_visitor_latest(voting->visitor, learning->map, page);
    if (view && event->kind == WP_EVENT_READING) {
        wp_readers_note_reading(learning->readers, event);
        note_reading(voting, view, event->value);
        return (WpViewUpdate){.view = view->event, .page = page->facts.id};
    }
    if (view && event->kind == WP_EVENT_FRAMED && !(view->flags & WP_VIEW_SHOWN)) {
        wp_votes_withdraw(voting, view);
        wp_cooccurrence_update(voting, view);
        view->page = 0;
        return (WpViewUpdate){.view = view->event};
    }
    return (WpViewUpdate){0};
}

WpViewUpdate wp_learning_apply(WpLearning *learning, const WpEvent *event, gboolean map_has_it) {
    WpViewer viewer = event->kind == WP_EVENT_STAFF_VIEW              ? WP_BY_STAFF
                      : wp_readers_is_robot(learning->readers, event) ? WP_BY_ROBOT
                                                                      : WP_BY_READER;
    const WpPage *page = wp_map_resolve(learning->map, event->page);
    if (!page || event->kind == WP_EVENT_MISSED)
        return (WpViewUpdate){.viewer = viewer};
    if (learning->voters)
        wp_voters_begin_event(learning->voters, event);
    WpVisitor *visitor = wp_trails_touch(learning->trails, event->visitor, event->former_visitor);
    gboolean is_flood = learning->events && event->address && !wp_quota_take(learning->events, event);
    WpVoting voting = {learning->map, learning->voters, learning->settings, event,
                       visitor,       map_has_it,       is_flood,           viewer};
    WpViewUpdate update = apply(learning, &voting, page);
    if (event->kind == WP_EVENT_VIEW && update.page && update.view == event->id)
        update.new_robot = wp_readers_judge_view(learning->readers, event);
    update.viewer = update.new_robot ? WP_BY_ROBOT : viewer;
    return update;
}
