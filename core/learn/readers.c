#include "core/learn/readers.h"

#include "core/learn/voters.h"

/* Past its room for clients or for steps, the client idle for longest is dropped. */
#define CLIENTS_A_VISITOR 3
#define FEWEST_CLIENTS 30000
#define MEAN_STEPS 64
/* A page or link is new unless it is among so many of a client's last views. */
#define STEPS_A_CLIENT 1024U

#define HOUR_MS ((gint64)3600 * 1000)
#define HURRIED_MS 3000
#define FRANTIC_MS 500
/* One long break must not hide a hurry. */
#define LONGEST_GAP_MS (5 * 60 * 1000)
/* Tabs are opened in an even rhythm too, but faster than this. */
#define SHORTEST_BEAT_MS 1500
#define READ_MS 5000

/* Hashes of a view's page, and of the link that led to it. */
typedef struct {
    guint16 page, link;
} Step;

typedef struct {
    gint64 last_time;
    guint32 last_gap;
    guint32 beats, even_beats;
} Rhythm;

/* What one visitor, or all at one address, did on one day. */
typedef struct {
    guint64 id;
    GList in_queue;
    Step *steps; /* a ring, once it is full */
    guint32 room;
    guint32 day;
    gint64 first_time, busy_ms;
    Rhythm of_views, of_first_page;
    WpPageId first_page, last_page;
    guint32 hours; /* a bit for each */
    /* Counts of views. */
    guint32 views, new_pages, new_links;
    guint32 entries; /* with no referrer on the site */
    guint32 onward;  /* from the page viewed last */
    guint32 by_time; /* from a source that has no referrers */
    guint32 sourced; /* from another site */
    guint32 read;
    guint8 is_proved : 1; /* to be a robot, by this day's views */
    guint8 was_robot : 1; /* just before midnight */
} Client;

struct WpReaders {
    GHashTable *clients; /* a set: a client begins with its key */
    GQueue by_activity;
    guint64 most_clients;
    guint64 steps;  /* that there is room for */
    guint verdicts; /* mostly none, which saves looking */
};

static void client_free(void *data) {
    Client *client = data;
    g_free(client->steps);
    g_free(client);
}

WpReaders *wp_readers_new(guint most_visitors) {
    WpReaders *readers = g_new0(WpReaders, 1);
    readers->most_clients = MAX((guint64)most_visitors * CLIENTS_A_VISITOR, FEWEST_CLIENTS);
    readers->clients = g_hash_table_new_full(g_int64_hash, g_int64_equal, client_free, NULL);
    return readers;
}

void wp_readers_free(WpReaders *readers) {
    g_hash_table_unref(readers->clients);
    g_free(readers);
}

/* Keeping clients. */

static void drop(WpReaders *readers, Client *client) {
    readers->steps -= client->room;
    readers->verdicts -= client->is_proved || client->was_robot;
    g_queue_unlink(&readers->by_activity, &client->in_queue);
    g_hash_table_remove(readers->clients, client);
}

static Client *find(const WpReaders *readers, guint64 id, gint64 day) {
    Client *client = id ? g_hash_table_lookup(readers->clients, &id) : NULL;
    return client && client->day == day ? client : NULL;
}

static gboolean was_robot(const WpReaders *readers, const WpEvent *event) {
    const Client *former = find(readers, event->former_visitor, wp_day_of(event->time) - 1);
    return former && former->is_proved;
}

static Client *touch(WpReaders *readers, guint64 id, const WpEvent *event) {
    Client *client = g_hash_table_lookup(readers->clients, &id);
    if (client && client->day == wp_day_of(event->time)) {
        g_queue_unlink(&readers->by_activity, &client->in_queue);
    } else {
        if (client) /* a named user's pseudonym outlasts the day */
            drop(readers, client);
        client = g_new(Client, 1);
        *client = (Client){.id = id,
                           .in_queue.data = client,
                           .day = (guint32)wp_day_of(event->time),
                           .first_time = event->time,
                           .first_page = event->page,
                           .was_robot = id == event->visitor && was_robot(readers, event)};
        readers->verdicts += client->was_robot;
        g_hash_table_add(readers->clients, client);
    }
    g_queue_push_tail_link(&readers->by_activity, &client->in_queue);
    while (readers->by_activity.length > readers->most_clients ||
           readers->steps > readers->most_clients * MEAN_STEPS)
        drop(readers, readers->by_activity.head->data);
    return client;
}

/* Gathering evidence. */

/* Even allows for a robot's jitter, which commonly is half its delay either way. */
static void beat(Rhythm *rhythm, gint64 time) {
    guint32 gap = rhythm->last_time ? (guint32)ABS(time - rhythm->last_time) : 0;
    guint32 shorter = MIN(gap, rhythm->last_gap);
    rhythm->even_beats += shorter >= SHORTEST_BEAT_MS && MAX(gap, rhythm->last_gap) <= 3 * shorter;
    rhythm->beats++;
    rhythm->last_gap = gap;
    rhythm->last_time = time;
}

static void add_step(WpReaders *readers, Client *client, WpPageId from, WpPageId page) {
    Step step = {(guint16)(wp_voter_key(0, 0, page, 0) >> 8), (guint16)(wp_voter_key(0, from, page, 1) >> 8)};
    gboolean has_page = FALSE;
    gboolean has_link = FALSE;
    for (guint i = 0; i < MIN(client->views, STEPS_A_CLIENT) && !has_link; i++) {
        has_page |= client->steps[i].page == step.page;
        has_link = client->steps[i].page == step.page && client->steps[i].link == step.link;
    }
    client->new_pages += !has_page;
    client->new_links += !has_link;
    if (client->views == client->room && client->room < STEPS_A_CLIENT) {
        guint more = MAX(client->room, 4);
        client->steps = g_renew(Step, client->steps, client->room += more);
        readers->steps += more;
    }
    client->steps[client->views % STEPS_A_CLIENT] = step;
}

static void add_view(WpReaders *readers, Client *client, const WpEvent *event) {
    gboolean is_by_time = (event->value & WP_VIEW_BY_TIME) != 0;
    /* Some robots name each page as its own referrer. */
    WpPageId from = event->value & WP_VIEW_FROM_SITE || event->referrer == event->page ? 0 : event->referrer;
    add_step(readers, client, from, event->page);
    client->views++;
    client->by_time += is_by_time;
    client->entries += !from && !is_by_time;
    client->onward += is_by_time || (from && from == client->last_page);
    client->sourced += event->source != 0;
    client->last_page = event->page;
    client->hours |= 1U << (guint64)(event->time / HOUR_MS) % 24;
    beat(&client->of_views, event->time);
    client->busy_ms += MIN(client->of_views.last_gap, LONGEST_GAP_MS);
    if (event->page == client->first_page)
        beat(&client->of_first_page, event->time);
}

/* Judging. docs/reference/readers.md gives these rules in words. */

static gboolean has_share(const Client *client, guint32 views, guint percent) {
    return (guint64)views * 100 >= (guint64)client->views * percent;
}

/* The first two beats have no gap before theirs. */
static gboolean is_even(const Rhythm *rhythm) {
    return rhythm->beats > 2 && (guint64)rhythm->even_beats * 100 >= (guint64)(rhythm->beats - 2) * 95;
}

static gboolean is_hurried(const Client *client) {
    return client->busy_ms <= (gint64)client->views * HURRIED_MS;
}

static gboolean only_enters(const Client *client) {
    return has_share(client, client->entries, 92);
}

/* People arrive, click a few times and leave. A robot sends a referrer always or never. */
static gboolean makes_visits(const Client *client) {
    return has_share(client, client->entries, 8) && !only_enters(client);
}

/* The more it looks like someone who reads a book from cover to cover, the longer it may go on. */
static guint longest_walk(const Client *client) {
    gboolean goes_onward = has_share(client, client->onward, 50);
    if (__builtin_popcount(client->hours) >= 20)
        return 40;
    if (client->busy_ms <= (gint64)client->views * FRANTIC_MS && !goes_onward && !only_enters(client))
        return 45;
    if (is_hurried(client))
        return 70;
    if (is_even(&client->of_views))
        return goes_onward ? 150 : 100;
    return goes_onward ? 400 : 250;
}

/* A scraper takes each page or link once. People, and crowds above all, take the same ones again. */
static gboolean walks_the_site(const Client *client) {
    if (makes_visits(client))
        return client->views >= 1000 && has_share(client, client->new_pages, 95);
    return has_share(client, client->new_links, 90) && client->views >= longest_walk(client);
}

static gboolean never_rests(const Client *client) {
    return client->views >= 300 && (client->new_pages == 1 || (!makes_visits(client) && !client->by_time)) &&
           (is_hurried(client) || is_even(&client->of_views));
}

static gboolean polls(const Client *client) {
    const Rhythm *rhythm = &client->of_first_page;
    return rhythm->beats >= 12 && is_even(rhythm) && rhythm->last_time - client->first_time >= HOUR_MS &&
           (client->new_pages == 1 || (client->new_pages <= 5 && only_enters(client)));
}

static gboolean is_robot(const Client *visitor) {
    return !has_share(visitor, visitor->read, 25) &&
           (walks_the_site(visitor) || never_rests(visitor) || polls(visitor));
}

/* An address may be a whole campus's, or a front proxy's, so it takes more. If one visitor there does most of
 * the walking, the verdict will be on that one. */
static gboolean changes_its_name(const Client *address, const Client *visitor) {
    return !has_share(address, visitor->views, 51) &&
           !has_share(address, address->read + address->sourced, 10) &&
           (walks_the_site(address) || (address->new_pages == 1 && polls(address)));
}

static guint64 condemn(WpReaders *readers, Client *client) {
    client->is_proved = TRUE;
    readers->verdicts += !client->was_robot;
    return client->was_robot ? 0 : client->id;
}

gboolean wp_readers_is_robot(const WpReaders *readers, const WpEvent *event) {
    if (readers->verdicts == 0)
        return FALSE;
    const Client *visitor = find(readers, event->visitor, wp_day_of(event->time));
    const Client *address = find(readers, event->address, wp_day_of(event->time));
    return (visitor ? visitor->is_proved || visitor->was_robot : was_robot(readers, event)) ||
           (address && address->is_proved);
}

guint64 wp_readers_judge_view(WpReaders *readers, const WpEvent *event) {
    Client *address =
        event->address && event->address != event->visitor ? touch(readers, event->address, event) : NULL;
    if (address && address->is_proved)
        return 0;
    Client *visitor = touch(readers, event->visitor, event);
    if (visitor->is_proved)
        return 0;
    add_view(readers, visitor, event);
    if (is_robot(visitor)) {
        if (address) /* its views must not count against its neighbours */
            drop(readers, address);
        return condemn(readers, visitor);
    }
    if (!address || visitor->was_robot)
        return 0;
    add_view(readers, address, event);
    return changes_its_name(address, visitor) ? condemn(readers, address) : 0;
}

void wp_readers_note_reading(WpReaders *readers, const WpEvent *event) {
    const guint64 ids[] = {event->visitor, event->address};
    for (gsize i = 0; i < G_N_ELEMENTS(ids) && event->value >= READ_MS; i++) {
        Client *client = find(readers, ids[i], wp_day_of(event->time));
        if (client)
            client->read++;
    }
}
