#include "core/insight/tally.h"

#include <string.h>

#define VIEWS_A_VISITOR 8
#define FEWEST_VIEWS (1U << 16)
/* Past this, a client's older half is let go. Nothing of a robot's is left to take back. */
#define VIEWS_A_READER (1U << 14)
#define VIEWS_A_ROBOT (4 * WP_TRAIL_VIEWS)
/* How far a search among one client's views goes. An office has many visits at a time. */
#define MOST_LOOKS 1024
#define MOST_STEPS (3 * WP_AHEAD_CLICKS)
#define MOST_READING_MS 0xffffff
/* A miss does not name yesterday's pseudonym, so it must not be what opens a client's day. */
#define MISSES_OF(visitor) (~(visitor))

/* A client's views are numbered from 1. */
typedef struct {
    WpCounted counted;
    WpSiteId site;
    guint32 parent;         /* 0 if it is not at hand */
    guint32 previous, next; /* in its visit */
    guint32 visit;
    guint32 children;       /* the clicks on it that did not lead back */
    guint16 wanted_from;    /* as in WpWayTaken */
    guint8 has_lost_parent; /* its visit began with views that are not at hand */
} View;

typedef struct {
    guint64 id;
    guint64 voter;
    GList in_queue;
    gint64 first_event, last_event;
    gint64 day; /* in UTC */
    View *views;
    guint32 dropped, count, room;
    guint32 first_today; /* a view's number */
} Client;

struct WpTally {
    const WpMap *map;
    WpLedger *ledger;
    GHashTable *clients; /* a set: a client begins with its key */
    GQueue by_activity;
    guint64 views, most_views; /* that there is room for */
    WpVoters *firsts;          /* what each address has done today */
    gint64 event;              /* in hand */
};

static void client_free(void *data) {
    g_free(((Client *)data)->views);
    g_free(data);
}

WpTally *wp_tally_new(const WpMap *map, guint most_visitors, WpLedger *ledger) {
    WpTally *tally = g_new(WpTally, 1);
    *tally = (WpTally){.map = map,
                       .ledger = ledger,
                       .clients = g_hash_table_new_full(g_int64_hash, g_int64_equal, client_free, NULL),
                       .most_views = MAX((guint64)most_visitors * VIEWS_A_VISITOR, FEWEST_VIEWS),
                       .firsts = wp_voters_new(most_visitors, 1)};
    return tally;
}

void wp_tally_free(WpTally *tally) {
    g_hash_table_unref(tally->clients);
    wp_voters_free(tally->firsts);
    g_free(tally);
}

gint64 wp_tally_first_needed_event(const WpTally *tally) {
    gint64 first = tally->event ? wp_voters_first_event(tally->firsts) : G_MAXINT64;
    for (const GList *link = tally->by_activity.head; link; link = link->next)
        first = MIN(first, ((const Client *)link->data)->first_event);
    return first;
}

/* Clients and their views. */

static View *view_at(const Client *client, guint32 number) {
    return number > client->dropped ? &client->views[number - client->dropped - 1] : NULL;
}

static guint32 number_of(const Client *client, const View *view) {
    return client->dropped + (guint32)(view - client->views) + 1;
}

static View *find_view(const Client *client, gint64 id) {
    guint32 first = 0;
    for (guint32 end = id ? client->count : 0; first < end;) {
        guint32 middle = first + (end - first) / 2;
        if (client->views[middle].counted.id < id)
            first = middle + 1;
        else
            end = middle;
    }
    return first < client->count && client->views[first].counted.id == id ? &client->views[first] : NULL;
}

static void drop_views(Client *client, guint32 count) {
    client->dropped += count;
    client->count -= count;
    memmove(client->views, client->views + count, client->count * sizeof(View));
}

static View *add_view(WpTally *tally, Client *client, const WpEvent *event, WpViewer viewer) {
    if (client->count >= (viewer == WP_BY_ROBOT ? VIEWS_A_ROBOT : VIEWS_A_READER))
        drop_views(client, client->count / 2);
    if (client->count == client->room) {
        guint32 more = client->room / 2 + 1;
        client->views = g_renew(View, client->views, client->room += more);
        tally->views += more;
    }
    View *view = &client->views[client->count++];
    *view = (View){.counted = {.id = event->id, .time = event->time, .viewer = viewer}};
    return view;
}

/* The views of the day that ends stay, as their visits go on. */
static void begin_day(Client *client, const WpEvent *event) {
    if (client->first_today > client->dropped + 1)
        drop_views(client, client->first_today - client->dropped - 1);
    client->first_event = client->count ? client->views->counted.id : event->id;
    client->first_today = client->dropped + client->count + 1;
    client->day = wp_day_of(event->time);
}

static void close_idle_clients(WpTally *tally) {
    for (const Client *idlest; (idlest = g_queue_peek_head(&tally->by_activity));) {
        if (idlest->last_event >= wp_voters_first_event(tally->firsts) && tally->views <= tally->most_views)
            break;
        tally->views -= idlest->room;
        g_queue_pop_head_link(&tally->by_activity);
        g_hash_table_remove(tally->clients, idlest);
    }
}

static Client *touch_client(WpTally *tally, guint64 id, guint64 former, const WpEvent *event) {
    Client *client = g_hash_table_lookup(tally->clients, &id);
    if (!client && former && (client = g_hash_table_lookup(tally->clients, &former))) {
        g_hash_table_steal(tally->clients, client);
        client->id = id;
        g_hash_table_add(tally->clients, client);
    }
    if (client) {
        g_queue_unlink(&tally->by_activity, &client->in_queue);
    } else {
        client = g_new(Client, 1);
        *client = (Client){.id = id, .in_queue.data = client, .day = G_MININT64};
        g_hash_table_add(tally->clients, client);
    }
    g_queue_push_tail_link(&tally->by_activity, &client->in_queue);
    if (wp_day_of(event->time) > client->day)
        begin_day(client, event);
    client->voter = wp_event_voter(event);
    client->last_event = event->id;
    return client;
}

/* What an address does once a day. */

typedef enum {
    DEED_ENTER,
    DEED_ARRIVE,
    DEED_CLICK,
    DEED_LEAVE,
    DEED_WANT,
    DEED_MISS,
} Deed;

static guint64 key_of(const Client *client, Deed deed, guint32 from, guint32 to) {
    return wp_voter_key(client->voter, from, to, (guint64)client->day << 8 | deed);
}

/* With `is_done`, gives whether this is the first time. Without, lets another view be the first. */
static gboolean mark(WpTally *tally, const Client *client, Deed deed, guint32 from, guint32 to,
                     gboolean is_done) {
    guint64 key = key_of(client, deed, from, to);
    if (wp_voters_get(tally->firsts, key) == (guint)is_done)
        return FALSE;
    wp_voters_set(tally->firsts, key, (guint)is_done);
    return is_done;
}

static void mark_view(WpTally *tally, const Client *client, WpCounted *view, gboolean is_done) {
    gboolean is_click = is_done && view->from;
    if (is_click) {
        wp_voters_prefetch(tally->firsts, key_of(client, DEED_CLICK, view->from, view->page));
        wp_voters_prefetch(tally->firsts, key_of(client, DEED_LEAVE, view->from, 0));
    }
    if (is_done || view->is_first_on_page)
        view->is_first_on_page =
            !!mark(tally, client, view->is_entry ? DEED_ENTER : DEED_ARRIVE, 0, view->page, is_done);
    if (is_click || view->is_first_on_link)
        view->is_first_on_link = !!mark(tally, client, DEED_CLICK, view->from, view->page, is_done);
    if (is_click || view->is_first_to_leave)
        view->is_first_to_leave = !!mark(tally, client, DEED_LEAVE, view->from, 0, is_done);
}

/* Ways. */

/* Loops are left out: in a log without referrers, each Back looks like a click. A way that has been at its
 * goal before is such a loop, and has no clicks. */
static WpWayTaken way_to(const Client *client, const View *view) {
    WpWayTaken way = {.pages = {view->counted.page}};
    for (guint steps = 0; view && !view->counted.is_entry && steps < MOST_STEPS; steps++) {
        guint known = 0;
        while (known <= way.clicks && way.pages[known] != view->counted.from)
            known++;
        if (known > WP_AHEAD_CLICKS)
            break;
        way.pages[way.clicks = known] = view->counted.from;
        view = known ? view_at(client, view->parent) : NULL;
    }
    memset(way.pages + way.clicks + 1, 0, (WP_AHEAD_CLICKS - way.clicks) * sizeof *way.pages);
    return way;
}

static void count_way(WpTally *tally, const Client *client, View *view) {
    gboolean counts_repeats = wp_map_counts_repeats(tally->map, view->site);
    if (!view->counted.is_first_on_link && !counts_repeats)
        return;
    WpWayTaken way = way_to(client, view);
    guint nearest = view->counted.by_panel ? 1 : 2;
    for (guint back = nearest; back <= way.clicks; back++)
        wp_voters_prefetch(tally->firsts, key_of(client, DEED_WANT, way.pages[back], way.pages[0]));
    for (guint back = nearest; back <= way.clicks; back++)
        if (counts_repeats || mark(tally, client, DEED_WANT, way.pages[back], way.pages[0], TRUE))
            way.wanted_from |= 1U << back;
    view->wanted_from = way.wanted_from;
    if (way.wanted_from)
        wp_ledger_note_way(tally->ledger, tally->event, &view->counted, &way, 1);
}

static void take_way_back(WpTally *tally, const Client *client, View *view) {
    if (!view->wanted_from)
        return;
    WpWayTaken way = way_to(client, view);
    way.wanted_from = view->wanted_from & ((2U << way.clicks) - 1);
    view->wanted_from = 0;
    for (guint back = 1; back <= way.clicks; back++)
        if (way.wanted_from & 1U << back)
            mark(tally, client, DEED_WANT, way.pages[back], way.pages[0], FALSE);
    wp_ledger_note_way(tally->ledger, tally->event, &view->counted, &way, -1);
}

/* What a visit's other views tell of one. */

static gboolean begins_visit(const Client *client, const View *view) {
    const View *earlier = view;
    for (guint looks = 0; earlier->previous; looks++) {
        earlier = view_at(client, earlier->previous);
        if (!earlier || (earlier->site == view->site && !earlier->counted.is_return) || looks == MOST_LOOKS)
            return FALSE;
    }
    return !view->has_lost_parent || view->counted.is_entry;
}

/* After a reload, a reader may still go on from the page. */
static gboolean went_on(const View *view, const View *next) {
    return view->children > 0 || (next && next->counted.is_return &&
                                  next->counted.page == view->counted.page && next->counted.went_on);
}

/* Browsers take the page before from their cache, so the only sign of going back may be a second click
 * there. */
static gboolean is_bounce(const WpCounted *view, const WpCounted *next) {
    gboolean is_back = next->page == view->from || (next->from == view->from && !next->is_return);
    return view->from && !view->went_on && is_back &&
           (view->reading_ms ? view->reading_ms : next->time - view->time) < WP_BOUNCE_MS;
}

static WpPageId chosen_instead(const Client *client, const View *bounce) {
    const View *then = view_at(client, bounce->next);
    for (guint steps = 0; then->counted.page == bounce->counted.from && then->next && steps < MOST_STEPS;
         steps++)
        then = view_at(client, then->next);
    return then->counted.from == bounce->counted.from && then->counted.page != bounce->counted.page
               ? then->counted.page
               : 0;
}

static void weigh(const Client *client, View *view) {
    WpCounted *counted = &view->counted;
    const View *next = view_at(client, view->next);
    counted->begins_visit = !!begins_visit(client, view);
    counted->went_on = !!went_on(view, next);
    counted->bounced = next && is_bounce(counted, &next->counted);
    counted->instead = counted->bounced ? chosen_instead(client, view) : 0;
}

static gboolean is_counted(const WpCounted *view) {
    return view->page && !view->is_return && view->viewer == WP_BY_READER;
}

static void correct(WpTally *tally, const Client *client, View *view) {
    if (!view || !view->counted.page)
        return;
    const WpCounted was = view->counted;
    const WpCounted *is = &view->counted;
    weigh(client, view);
    if (is_counted(is) && (was.begins_visit != is->begins_visit || was.went_on != is->went_on ||
                           was.bounced != is->bounced || was.instead != is->instead))
        wp_ledger_note(tally->ledger, tally->event, &was, is);
}

/* Corrects `view`, and if it is one of several of `page` in a row, those and the one before them. */
static void correct_back(WpTally *tally, const Client *client, View *view, WpPageId page) {
    for (guint steps = 0; view && steps < MOST_STEPS; steps++) {
        correct(tally, client, view);
        view = view->counted.page == page ? view_at(client, view->previous) : NULL;
    }
}

static void correct_around(WpTally *tally, const Client *client, const View *view) {
    correct_back(tally, client, view_at(client, view->previous), view->counted.from);
    if (view->parent != view->previous)
        correct_back(tally, client, view_at(client, view->parent), view->counted.from);
    View *later = view_at(client, view->next); /* the visit may now begin there */
    while (later && later->counted.is_return)
        later = view_at(client, later->next);
    correct(tally, client, later);
}

/* Counting a view, and taking it back. */

/* The parent, if this view shows that the reader went on from there. */
static View *parent_left_behind(const Client *client, const View *view) {
    View *parent = view->counted.is_return ? NULL : view_at(client, view->parent);
    return parent && parent->counted.from != view->counted.page ? parent : NULL;
}

static View *latest_before(const Client *client, View *view) {
    for (View *earlier = view; earlier > client->views && view - earlier < MOST_LOOKS;) {
        earlier--;
        if (earlier->counted.page && earlier->visit == view->visit)
            return earlier;
    }
    return NULL;
}

static void count(WpTally *tally, Client *client, View *view) {
    gboolean is_new_visit = !view->counted.from && !view->counted.is_return;
    View *previous = is_new_visit ? NULL : latest_before(client, view);
    view->previous = previous ? number_of(client, previous) : 0;
    if (previous) {
        view->next = previous->next;
        previous->next = number_of(client, view);
    }
    if (view->next)
        view_at(client, view->next)->previous = number_of(client, view);
    View *parent = parent_left_behind(client, view);
    if (parent)
        parent->children++;

    weigh(client, view);
    if (is_counted(&view->counted)) {
        mark_view(tally, client, &view->counted, TRUE);
        count_way(tally, client, view);
    }
    if (!view->counted.is_return)
        wp_ledger_note(tally->ledger, tally->event, &(WpCounted){0}, &view->counted);
    correct_around(tally, client, view);
}

static void take_back(WpTally *tally, Client *client, View *view) {
    WpCounted *counted = &view->counted;
    wp_ledger_note(tally->ledger, tally->event, counted,
                   &(WpCounted){.id = counted->id, .time = counted->time});
    mark_view(tally, client, counted, FALSE);
    take_way_back(tally, client, view);

    if (view_at(client, view->previous))
        view_at(client, view->previous)->next = view->next;
    if (view->next)
        view_at(client, view->next)->previous = view->previous;
    View *parent = parent_left_behind(client, view);
    if (parent && parent->children > 0)
        parent->children--;
    correct_around(tally, client, view);
}

/* Events. */

static void place(const WpTally *tally, const Client *client, View *view, const WpViewUpdate *update) {
    WpCounted *counted = &view->counted;
    const WpPage *page = wp_map_page(tally->map, update->page);
    const WpPage *from = wp_map_resolve(tally->map, update->from);
    const View *parent = find_view(client, update->parent_view);
    parent = parent && parent < view ? parent : NULL;
    counted->page = update->page;
    counted->from = from && from != page ? from->facts.id : 0;
    counted->before = counted->from && parent ? parent->counted.from : 0;
    view->site = page ? page->facts.site : 0;
    counted->is_entry = !counted->from || from->facts.site != view->site;
    counted->source = counted->is_entry ? counted->source : 0;
    view->parent = parent ? number_of(client, parent) : 0;
    view->has_lost_parent = update->parent_view && !parent;
    view->visit = update->visit;
}

static gboolean is_in_panel(const WpEvent *event) {
    return event->value >> WP_VIEW_PLACE_SHIFT != 0;
}

static void hear_view(WpTally *tally, Client *client, const WpEvent *event, const WpViewUpdate *update) {
    View *view = add_view(tally, client, event, update->viewer);
    view->counted.source = update->source;
    view->counted.by_panel = !!is_in_panel(event);
    place(tally, client, view, update);
    view->counted.is_return = !!update->is_return;
    count(tally, client, view);
}

/* It may know the referrer, or that the link was in the panel. */
static void hear_later_witness(WpTally *tally, Client *client, View *view, const WpEvent *event,
                               const WpViewUpdate *update) {
    WpCounted *counted = &view->counted;
    if (!update->is_click && (counted->by_panel || !is_in_panel(event)) &&
        (counted->source || !update->source))
        return;
    take_back(tally, client, view);
    counted->by_panel |= !!is_in_panel(event);
    counted->source = counted->source ? counted->source : update->source;
    if (update->is_click) {
        counted->is_return = FALSE;
        view->next = 0;
        place(tally, client, view, update);
    }
    count(tally, client, view);
}

static void hear_reading(WpTally *tally, const Client *client, View *view, guint32 milliseconds) {
    const WpCounted was = view->counted;
    view->counted.reading_ms = MAX(was.reading_ms, MIN(milliseconds, MOST_READING_MS));
    weigh(client, view);
    if (is_counted(&was) && view->counted.reading_ms != was.reading_ms)
        wp_ledger_note(tally->ledger, tally->event, &was, &view->counted);
}

static void hear_miss(WpTally *tally, const WpEvent *event) {
    Client *client = touch_client(tally, MISSES_OF(event->visitor), 0, event);
    WpCounted *miss = &add_view(tally, client, event, WP_BY_READER)->counted;
    miss->is_miss = TRUE;
    miss->page = event->page;
    miss->source = event->value;
    miss->is_first_on_link = !!mark(tally, client, DEED_MISS, miss->page, miss->source, TRUE);
    wp_ledger_note(tally->ledger, tally->event, &(WpCounted){0}, miss);
}

static void leave_out_client(WpTally *tally, const Client *client, gint64 day) {
    if (!client || client->day != day)
        return;
    for (guint32 number = MAX(client->first_today, client->dropped + 1);
         number <= client->dropped + client->count; number++) {
        View *view = view_at(client, number);
        const WpCounted was = view->counted;
        if (was.viewer != WP_BY_READER)
            continue;
        view->counted.viewer = WP_BY_ROBOT;
        if (!is_counted(&was))
            continue;
        wp_ledger_note(tally->ledger, tally->event, &was, &view->counted);
        take_way_back(tally, client, view);
        if (!was.is_miss)
            mark_view(tally, client, &view->counted, FALSE);
        else if (was.is_first_on_link)
            mark(tally, client, DEED_MISS, was.page, was.source, FALSE);
    }
}

static void leave_out_robot(WpTally *tally, const WpEvent *event, guint64 robot) {
    gint64 day = wp_day_of(event->time);
    if (robot == event->visitor) {
        leave_out_client(tally, g_hash_table_lookup(tally->clients, &robot), day);
        leave_out_client(tally, g_hash_table_lookup(tally->clients, &(guint64){MISSES_OF(robot)}), day);
        return;
    }
    for (const GList *link = tally->by_activity.head; link; link = link->next)
        if (((const Client *)link->data)->voter == robot)
            leave_out_client(tally, link->data, day);
}

void wp_tally_hear(WpTally *tally, const WpEvent *event, const WpViewUpdate *update) {
    gboolean is_miss = event->kind == WP_EVENT_MISSED && update->viewer == WP_BY_READER;
    if (!is_miss && !update->view)
        return;
    tally->event = event->id;
    wp_voters_begin_event(tally->firsts, event);
    close_idle_clients(tally);
    if (is_miss) {
        hear_miss(tally, event);
        return;
    }
    Client *client = touch_client(tally, event->visitor, event->former_visitor, event);
    if (update->new_robot)
        leave_out_robot(tally, event, update->new_robot);
    if (update->view == event->id) {
        hear_view(tally, client, event, update);
        return;
    }
    View *view = find_view(client, update->view);
    if (!view || !view->counted.page)
        return;
    if (event->kind == WP_EVENT_READING) {
        hear_reading(tally, client, view, event->value);
    } else if (update->page) {
        hear_later_witness(tally, client, view, event, update);
    } else { /* it was in a frame */
        take_back(tally, client, view);
        view->counted.page = 0;
    }
}
