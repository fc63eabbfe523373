#include "core/learn/learning.h"

#include "core/learn/allowance.h"
#include "core/learn/company.h"
#include "core/map/visibility.h"

#define TOP_PLACE_SHARE 0.55F
#define SHARE_A_PLACE 0.05F
/* A click's announcement and the request that it starts reach us in either order, this close together. */
#define ANNOUNCEMENT_MS 10000
/* Far too few to push an address's own ballots out, after which it would pass for a new visitor. */
#define EVENTS_AN_ADDRESS 20000

struct WpLearning {
    WpMap *map;
    const WpLearnSettings *settings;
    WpTrails *trails;
    WpBallots *ballots;
    WpAllowance *events;
    guint32 visits;
};

WpLearning *wp_learning_new(WpMap *map, const WpLearnSettings *settings) {
    WpLearning *learning = g_new0(WpLearning, 1);
    learning->map = map;
    learning->settings = settings;
    map->min_visitors = settings->min_visitors;
    learning->events = wp_allowance_new(EVENTS_AN_ADDRESS);
    learning->trails = wp_trails_new(settings->most_visitors);
    learning->ballots = wp_ballots_new(settings->most_visitors);
    return learning;
}

void wp_learning_free(WpLearning *learning) {
    wp_trails_free(learning->trails);
    wp_ballots_free(learning->ballots);
    wp_allowance_free(learning->events);
    g_free(learning);
}

gint64 wp_learning_first_needed_event(const WpLearning *learning) {
    return wp_ballots_first_event(learning->ballots);
}

const WpTrails *wp_learning_trails(const WpLearning *learning) {
    return learning->trails;
}

static void reweigh(const WpPoll *poll, WpStep *step) {
    wp_votes_update(poll, step);
    wp_company_update(poll, step);
}

static void note_reading(const WpPoll *poll, WpStep *step, gint64 milliseconds) {
    const WpPage *page = wp_map_page(poll->map, step->page);
    if (!(page ? wp_settings_on(poll, page) : poll->settings)->dwell || step->went_on)
        return;
    float credit = wp_credit_for_reading(milliseconds);
    step->credit = step->was_timed ? MAX(credit, step->credit) : credit;
    step->was_timed = TRUE;
    reweigh(poll, step);
}

/* A link at the top of the panel is clicked partly because it is there; one at the bottom, on its merits. */
static void note_place(const WpPoll *poll, WpStep *step) {
    guint place = poll->event->value >> WP_VIEW_PLACE_SHIFT;
    if (place == 0)
        return;
    step->was_offered = TRUE;
    step->share = MIN(1, TOP_PLACE_SHARE + SHARE_A_PLACE * (float)(place - 1));
    reweigh(poll, step);
}

/* Without the script, going straight back is the only sign of how long a page was read. */
static void note_return_to(const WpPoll *poll, WpStep *left, const WpPage *page) {
    if (left && !left->was_timed && wp_map_resolve(poll->map, left->from) == page)
        note_reading(poll, left, poll->event->time - left->time);
}

/* A referrer cut down to its origin reads as a click from "/", which may never have happened. */
static gboolean may_be_shortened(const WpPoll *poll, const WpPage *referrer, const WpPage *page) {
    if (poll->event->value & WP_VIEW_ANNOUNCED || !g_str_equal(referrer->facts.path, "/"))
        return FALSE;
    const WpStep *last = wp_visitor_latest(poll->visitor, poll->map, NULL);
    const WpPage *last_page = last ? wp_map_resolve(poll->map, last->page) : NULL;
    if (last_page == wp_map_resolve(poll->map, referrer->facts.id))
        return FALSE;
    return poll->event->value & WP_VIEW_SHORTENS || page->facts.shortens_referrer ||
           (last_page && (last->flags & WP_VIEW_SHORTENS || last_page->facts.shortens_referrer));
}

static const WpPage *true_referrer(const WpPoll *poll, const WpPage *page) {
    if (poll->event->value & (WP_VIEW_FROM_SITE | WP_VIEW_BY_TIME)) {
        const WpStep *left = poll->event->value & WP_VIEW_BY_TIME
                                 ? wp_visitor_latest(poll->visitor, poll->map, NULL)
                                 : wp_visitor_latest_on_site(poll->visitor, poll->map, poll->event->referrer);
        return left && poll->event->time >= left->time && poll->event->time - left->time < WP_VISIT_PAUSE_MS
                   ? wp_map_resolve(poll->map, left->page)
                   : NULL;
    }
    const WpPage *named = wp_map_page(poll->map, poll->event->referrer);
    if (!named || may_be_shortened(poll, named, page))
        return NULL;
    return wp_map_resolve(poll->map, named->facts.id);
}

/* Whether the event is another witness's report of the view that `step` stands for. */
static gboolean tells_of_same_view(const WpPoll *poll, const WpStep *step, const WpPage *referrer) {
    guint witness = poll->event->value & WP_VIEW_WITNESSES;
    if (step->flags & witness ||
        (referrer && step->from && wp_map_resolve(poll->map, step->from) != referrer))
        return FALSE;
    if (witness == WP_VIEW_SHOWN) /* a tab opened in the background is shown much later */
        return TRUE;
    gboolean is_recent = poll->event->time - step->time < ANNOUNCEMENT_MS && !step->went_on;
    return is_recent && (witness == WP_VIEW_ANNOUNCED || !(step->flags & WP_VIEW_SHOWN));
}

static void click(const WpPoll *poll, WpStep *step, WpStep *parent) {
    step->from = parent->page;
    step->before = parent->from;
    step->parent = parent->number;
    step->visit = parent->visit;
    step->credit = 1;
    step->was_timed = FALSE;
    parent->has_child = TRUE;
    const WpPage *page = wp_map_resolve(poll->map, step->page);
    if (wp_map_resolve(poll->map, parent->from) == page) {
        note_return_to(poll, parent, page);
    } else {
        parent->went_on = TRUE;
        parent->credit = 1;
    }
    wp_votes_cast(poll, step);
    if (step->voted & 1U << WP_RULE_FREQUENCY) { /* a repeated click teaches nothing */
        wp_company_join(poll, parent);
        wp_company_join(poll, step);
    }
    reweigh(poll, parent);
    reweigh(poll, step);
}

static WpStep *begin_visit(WpLearning *learning, const WpPoll *poll, const WpPage *page) {
    WpStep *step = wp_visitor_add_step(poll->visitor, page->facts.id);
    step->visit = ++learning->visits;
    return step;
}

/* A referrer makes a click even if that view was never seen. Adds a step if so. */
static guint32 step_of_referrer(WpLearning *learning, const WpPoll *poll, const WpPage *referrer) {
    WpStep *step = wp_visitor_latest(poll->visitor, poll->map, referrer);
    if (!step) {
        step = begin_visit(learning, poll, referrer);
        step->flags = WP_VIEW_WITNESSES; /* so that no later report is taken for it */
    }
    return step->number;
}

/* Back and reload repeat the referrer that a page first came with. */
static gboolean is_return(const WpPoll *poll, const WpStep *step, const WpPage *page,
                          const WpPage *referrer) {
    if (poll->event->value & WP_VIEW_RETURN || referrer == page)
        return TRUE;
    if (!referrer || wp_map_resolve(poll->map, step->from) != referrer)
        return FALSE;
    const WpStep *parent = wp_visitor_latest(poll->visitor, poll->map, referrer);
    return (!parent || parent->number == step->parent) &&
           wp_day_of(step->time) == wp_day_of(poll->event->time);
}

static WpStep *place_view(WpLearning *learning, const WpPoll *poll, const WpPage *page, WpStep *earlier,
                          WpViewNews *news) {
    const WpEvent *event = poll->event;
    const WpPage *referrer = true_referrer(poll, page);
    gboolean is_click = referrer && referrer != page && !(event->value & WP_VIEW_RETURN);
    gboolean is_same_view = earlier && tells_of_same_view(poll, earlier, referrer);
    guint32 number = earlier ? earlier->number : 0;
    if (is_same_view) {
        is_click &= !earlier->from && !earlier->has_child;
    } else if (earlier && is_return(poll, earlier, page, referrer)) {
        is_click = FALSE;
        news->is_return = TRUE;
        note_return_to(poll, wp_visitor_latest(poll->visitor, poll->map, NULL), page);
    } else {
        number = 0;
    }
    news->is_click = is_click;
    guint32 parent = is_click ? step_of_referrer(learning, poll, referrer) : 0;
    WpStep *step = wp_visitor_step(poll->visitor, number);
    if (!step) {
        /* The new step must not push its own parent out of a full trail. */
        if (is_click && wp_visitor_newest(poll->visitor)->number - parent == WP_TRAIL_STEPS - 1)
            parent = wp_visitor_renew_oldest(poll->visitor)->number;
        step =
            is_click ? wp_visitor_add_step(poll->visitor, page->facts.id) : begin_visit(learning, poll, page);
    }
    if (is_click)
        click(poll, step, wp_visitor_step(poll->visitor, parent));
    if (is_same_view && step->view) {
        step->flags |= (guint8)event->value;
    } else {
        step->view = event->id;
        step->time = event->time;
        step->flags = (guint8)event->value;
    }
    return step;
}

static WpViewNews apply_view(WpLearning *learning, const WpPoll *poll, const WpPage *page) {
    WpStep *step = wp_visitor_latest(poll->visitor, poll->map, page);
    /* Otherwise a made-up beacon's effect would tell a hidden page from an unknown one. */
    if (!(step && step->view) && !(poll->event->value & (WP_VIEW_SERVED | WP_VIEW_TRUSTED)) &&
        wp_visibility_of(page) != WP_VISIBILITY_PUBLIC)
        return (WpViewNews){0};
    WpViewNews news = {.page = page->facts.id};
    step = place_view(learning, poll, page, step, &news);
    note_place(poll, step);
    wp_visitor_show_step(poll->visitor, step);
    const WpStep *parent = wp_visitor_step(poll->visitor, step->parent);
    news.view = step->view;
    news.from = step->from;
    news.parent_view = parent ? parent->view : 0;
    news.visit = step->visit;
    return news;
}

/* A list is a visit without clicks. */
static void apply_listing(WpLearning *learning, const WpPoll *poll, const WpPage *page) {
    const WpStep *last = wp_visitor_newest(poll->visitor);
    gboolean was_listed = poll->event->value == WP_LISTED_BEFORE;
    gboolean starts_again = was_listed && last && last->flags != WP_LISTED_BEFORE;
    guint32 visit = last && !starts_again ? last->visit : ++learning->visits;
    WpStep *step = wp_visitor_add_step(poll->visitor, page->facts.id);
    step->visit = visit;
    step->flags = (guint8)poll->event->value;
    WpPoll listing = *poll;
    listing.map_has_it |= was_listed;
    wp_company_join(&listing, step);
    wp_company_update(&listing, step);
}

WpViewNews wp_learning_apply(WpLearning *learning, const WpEvent *event, gboolean map_has_it) {
    const WpPage *page = wp_map_resolve(learning->map, event->page);
    if (!page)
        return (WpViewNews){0};
    wp_ballots_begin_event(learning->ballots, event);
    WpVisitor *visitor = wp_trails_touch(learning->trails, event->visitor, event->former_visitor);
    gboolean is_flood = event->address && !wp_allowance_take(learning->events, event);
    WpPoll poll = {learning->map, learning->ballots, learning->settings, event, visitor,
                   map_has_it,    is_flood};
    if (event->kind == WP_EVENT_VIEW)
        return apply_view(learning, &poll, page);
    if (event->kind == WP_EVENT_LISTED)
        apply_listing(learning, &poll, page);

    WpStep *step = wp_visitor_latest(visitor, learning->map, page);
    if (step && event->kind == WP_EVENT_READING) {
        note_reading(&poll, step, event->value);
        return (WpViewNews){.view = step->view, .page = page->facts.id};
    }
    if (step && event->kind == WP_EVENT_FRAMED && !(step->flags & WP_VIEW_SHOWN)) {
        wp_votes_withdraw(&poll, step);
        wp_company_update(&poll, step);
        step->page = 0;
        return (WpViewNews){.view = step->view};
    }
    return (WpViewNews){0};
}
