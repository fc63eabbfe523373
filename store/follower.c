#include "store/follower.h"

#include <sodium.h>

#include "core/map/survey.h"
#include "store/map.h"
#include "store/missing.h"
#include "store/owner.h"
#include "store/rows.h"
#include "store/tallying.h"

#define EVENTS_A_BATCH 4096
#define EVENTS_FOR_VISITS 500000
#define EVENTS_A_LOCK 64
/* Surveys of a large map take at most one part in this many of the time. */
#define SURVEY_REST 10

/* An event, with the facts that it announces as they stand when it is read. */
typedef struct {
    WpEvent event;
    WpViewUpdate update;
    WpPageFacts page;
    WpSiteFacts site;
    WpStudy *studies[WP_STUDIES_A_SITE];
    GHashTable *exits;
    WpControls *controls;
    gboolean has_read_controls; /* only a batch's first announcement for a site has */
} Entry;

struct WpFollower {
    WpStore *store;
    WpFollowPlan plan;
    WpMap *map;
    WpLearning *learning;
    WpTallying *tallying; /* may be NULL */
    gint64 position;      /* the last event applied */
    gint64 saved_through; /* by the checkpoint that was loaded, or last written here */
    gint64 facts_through; /* the last event that the loaded facts include */
    void (*on_view)(const WpEvent *event, const WpViewUpdate *update, void *data); /* may be NULL */
    void *listener;
    gboolean has_gap;
    gint64 holder;
    gint64 next_survey; /* monotonic microseconds */
};

void wp_sharing_publish(WpSharing *sharing, const WpMap *map) {
    sharing->restrictions = map->restrictions;
    sharing->version = map->version;
}

static void lock(const WpFollower *follower) {
    if (follower->plan.sharing)
        pthread_rwlock_wrlock(&follower->plan.sharing->lock);
}

static void unlock(const WpFollower *follower) {
    if (!follower->plan.sharing)
        return;
    wp_sharing_publish(follower->plan.sharing, follower->map);
    pthread_rwlock_unlock(&follower->plan.sharing->lock);
}

static void survey(WpFollower *follower) {
    gint64 start = g_get_monotonic_time();
    WpSurvey *findings = wp_survey_make(follower->map);
    lock(follower);
    wp_survey_apply(findings, follower->map);
    unlock(follower);
    follower->next_survey = start + (g_get_monotonic_time() - start) * SURVEY_REST;
}

static void entry_clear(void *data) {
    Entry *entry = data;
    wp_page_facts_clear(&entry->page);
    wp_site_facts_clear(&entry->site);
    g_clear_pointer(&entry->exits, g_hash_table_unref);
    g_clear_pointer(&entry->controls, wp_controls_free);
    for (int i = 0; i < WP_STUDIES_A_SITE; i++)
        g_clear_pointer(&entry->studies[i], wp_study_free);
}

/* The log ends before the map does if the store was restored from a backup. */
#define HAS_PARTED                                                                                           \
    "rewritten_at > ?2 OR (expired_through < ?1 AND coalesce((SELECT max(id) FROM event), 0) < ?1)"

gboolean wp_follower_fits_store(WpFollower *follower) {
    gboolean has_parted = wp_sql_run(follower->store, "SELECT " HAS_PARTED " FROM state", follower->position,
                                     follower->facts_through) != 0;
    follower->has_gap |= has_parted;
    return !has_parted;
}

static void read_studies(const WpFollower *follower, Entry *entry) {
    const WpMapSite *site = wp_map_site(follower->map, entry->event.value);
    for (guint i = 0; i < WP_STUDIES_A_SITE; i++)
        entry->studies[i] =
            wp_facts_read_study(follower->store, entry->event.value, i, site ? site->studies[i] : NULL);
}

static gboolean read_entries(WpFollower *follower, GArray *entries, GError **error) {
    WpStore *store = follower->store;
    g_autoptr(GHashTable) controlled_sites = g_hash_table_new(NULL, NULL);
    /* Mostly there is nothing new, and then one statement is enough. */
    if (!wp_sql_run(store,
                    "SELECT expired_through > ?1 OR (SELECT max(id) FROM event) > ?1 OR " HAS_PARTED
                    " FROM state",
                    follower->position, follower->facts_through))
        return wp_sql_succeeded(store, error);
    wp_sql_begin_reading(store);
    if (!wp_follower_fits_store(follower))
        return wp_sql_end(store, error);
    follower->has_gap |= wp_sql_run(store, "SELECT expired_through FROM state") >
                         MAX(follower->position, follower->saved_through);
    WpRows *rows = wp_sql(store, WP_SELECT_EVENTS " WHERE id > ?1 ORDER BY id LIMIT ?2", follower->position,
                          EVENTS_A_BATCH);
    while (wp_sql_row(store, rows)) {
        Entry entry = {.event = wp_event_of_row(rows)};
        if (entry.event.id > follower->facts_through && entry.event.kind == WP_EVENT_PAGE)
            entry.page = wp_facts_read_page(store, entry.event.page);
        if (entry.event.id > follower->facts_through && entry.event.kind == WP_EVENT_SITE)
            entry.site = wp_facts_read_site(store, entry.event.value);
        if (entry.event.id > follower->facts_through && entry.event.kind == WP_EVENT_STUDY)
            read_studies(follower, &entry);
        if (entry.event.id > follower->facts_through && entry.event.kind == WP_EVENT_EXIT)
            entry.exits = wp_exits_read(store, entry.event.value);
        entry.has_read_controls = entry.event.id > follower->facts_through &&
                                  entry.event.kind == WP_EVENT_CONTROLS &&
                                  g_hash_table_add(controlled_sites, GUINT_TO_POINTER(entry.event.value));
        if (entry.has_read_controls)
            entry.controls = wp_controls_read(store, entry.event.value);
        g_array_append_val(entries, entry);
    }
    return wp_sql_end(store, error);
}

/* Under the lock, which it lets go of while it matches. */
static void put_controls(WpFollower *follower, Entry *entry) {
    WpSiteId site = entry->event.value;
    if (!entry->has_read_controls || !wp_map_site(follower->map, site))
        return;
    unlock(follower);
    guint8 *marks = wp_map_match_controls(follower->map, site, entry->controls);
    lock(follower);
    wp_map_put_controls(follower->map, site, g_steal_pointer(&entry->controls), marks);
}

static void apply(WpFollower *follower, Entry *entry) {
    const WpEvent *event = &entry->event;
    if (event->kind == WP_EVENT_SITE) {
        wp_facts_put_site(follower->map, &entry->site);
    } else if (event->kind == WP_EVENT_PAGE) {
        if (wp_map_site(follower->map, entry->page.site))
            wp_map_put_page(follower->map, &entry->page);
        else if (event->id > follower->facts_through && !entry->page.id)
            wp_map_remove_page(follower->map, event->page);
    } else if (event->kind == WP_EVENT_STUDY) {
        for (guint i = 0; event->id > follower->facts_through && i < WP_STUDIES_A_SITE; i++)
            wp_map_put_study(follower->map, event->value, i, g_steal_pointer(&entry->studies[i]));
    } else if (event->kind == WP_EVENT_CONTROLS) {
        put_controls(follower, entry);
    } else if (event->kind == WP_EVENT_EXIT) {
        if (entry->exits)
            wp_exit_table_renew(follower->map->exits, event->value, entry->exits);
    } else if (event->kind == WP_EVENT_MISSED) {
        entry->update = wp_learning_apply(follower->learning, event, TRUE);
    } else if (!follower->plan.learns_from || follower->plan.learns_from(event, follower->plan.view_data)) {
        entry->update = wp_learning_apply(follower->learning, event, event->id <= follower->saved_through);
        if (entry->update.view && follower->on_view)
            follower->on_view(event, &entry->update, follower->listener);
    }
    follower->position = event->id;
    follower->map->version++;
}

/* A store that takes no writes must not keep news from the map, so a failure shows only at the next save. */
static void tally(WpFollower *follower, const GArray *entries) {
    if (!follower->tallying)
        return;
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        wp_tallying_hear(follower->tallying, &entry->event, &entry->update);
    }
    if (wp_tallying_is_full(follower->tallying))
        wp_follower_save_totals(follower, NULL);
}

gboolean wp_follower_advance(WpFollower *follower, gboolean *has_more, GError **error) {
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(entries, entry_clear);
    if (!read_entries(follower, entries, error))
        return FALSE;
    for (guint first = 0; first < entries->len; first += EVENTS_A_LOCK) {
        lock(follower);
        for (guint i = first; i < MIN(first + EVENTS_A_LOCK, entries->len); i++)
            apply(follower, &g_array_index(entries, Entry, i));
        unlock(follower);
    }
    tally(follower, entries);
    if (follower->map->needs_survey && g_get_monotonic_time() >= follower->next_survey)
        survey(follower);
    *has_more = entries->len == EVENTS_A_BATCH;
    return TRUE;
}

gboolean wp_follower_catch_up(WpFollower *follower, GError **error) {
    for (gboolean has_more = TRUE; has_more;)
        if (!wp_follower_advance(follower, &has_more, error))
            return FALSE;
    if (follower->map->needs_survey)
        survey(follower);
    return TRUE;
}

WpFollower *wp_follower_load(WpStore *store, const WpFollowPlan *plan, GError **error) {
    g_autoptr(WpFollower) follower = g_new0(WpFollower, 1);
    follower->store = store;
    follower->plan = *plan;
    follower->plan.sharing = NULL; /* nobody else has the map yet */
    follower->map = wp_map_new(plan->rules);
    wp_map_set_site_rules(follower->map, plan->sites, plan->site_count);
    follower->map->visits = plan->keeps_visits ? wp_visits_new() : NULL;
    follower->map->version = g_get_monotonic_time() * 1000; /* unlike that of any map that it replaces */
    follower->map->restrictions = follower->map->version;
    follower->learning = wp_learning_new(follower->map, plan->learn);
    randombytes_buf(&follower->holder, sizeof follower->holder);

    wp_sql_begin_reading(store);
    wp_facts_load_all(store, follower->map);
    g_autoptr(GHashTable) exits = wp_exits_read(store, 0);
    wp_exit_table_renew(follower->map->exits, 0, exits);
    WpCheckpoint checkpoint =
        plan->learns_from ? (WpCheckpoint){0} : wp_checkpoint_load(store, follower->map);
    follower->facts_through =
        wp_sql_run(store, "SELECT coalesce((SELECT max(id) FROM event), expired_through) FROM state");
    if (plan->tallies)
        follower->tallying = wp_tallying_new(store, follower->map, plan->learn->most_visitors,
                                             plan->time_zone, plan->sharing != NULL);
    if (!wp_sql_end(store, error))
        return NULL;
    follower->saved_through = checkpoint.saved_through;
    follower->position = MIN(checkpoint.replay_from - 1, checkpoint.saved_through);
    if (plan->keeps_visits) /* no checkpoint holds them */
        follower->position = MIN(follower->position, follower->facts_through - EVENTS_FOR_VISITS);
    if (plan->tallies)
        follower->position = MIN(follower->position, wp_tallying_start(follower->tallying));
    survey(follower);
    if (!wp_follower_catch_up(follower, error))
        return NULL;
    follower->position = MAX(follower->position, follower->saved_through);
    follower->plan.sharing = plan->sharing;
    return g_steal_pointer(&follower);
}

void wp_follower_free(WpFollower *follower) {
    g_clear_pointer(&follower->tallying, wp_tallying_free);
    wp_learning_free(follower->learning);
    wp_map_free(follower->map);
    g_free(follower);
}

void wp_follower_listen(WpFollower *follower,
                        void (*on_view)(const WpEvent *event, const WpViewUpdate *update, void *data),
                        void *data) {
    follower->on_view = on_view;
    follower->listener = data;
}

gboolean wp_follower_has_gap(const WpFollower *follower) {
    return follower->has_gap;
}

static gint64 first_needed_event(const WpFollower *follower) {
    gint64 first = wp_learning_first_needed_event(follower->learning);
    return first ? first : follower->position + 1;
}

gboolean wp_follower_save_totals(WpFollower *follower, GError **error) {
    if (!follower->tallying || follower->has_gap ||
        wp_follower_totals_position(follower) >= follower->position)
        return TRUE;
    wp_sql_begin_writing(follower->store);
    gboolean fits = wp_follower_fits_store(follower) &&
                    wp_tallying_write(follower->tallying, follower->position, first_needed_event(follower));
    if (!wp_sql_end(follower->store, error))
        return FALSE;
    if (fits)
        wp_tallying_note_saved(follower->tallying, follower->position);
    follower->has_gap |= !fits;
    return TRUE;
}

gint64 wp_follower_totals_position(const WpFollower *follower) {
    return follower->tallying ? wp_tallying_saved_through(follower->tallying) : 0;
}

gboolean wp_follower_save(WpFollower *follower, guint lease_seconds, GError **error) {
    if (!wp_follower_save_totals(follower, error))
        return FALSE;
    if (follower->has_gap || (follower->position == follower->saved_through && lease_seconds > 0))
        return TRUE;
    WpCheckpoint checkpoint = {follower->position, first_needed_event(follower)};
    gboolean saved = FALSE;
    if (!wp_checkpoint_save(follower->store, follower->map, checkpoint, follower->holder, lease_seconds,
                            &saved, error))
        return FALSE;
    if (saved) {
        follower->saved_through = follower->position;
        lock(follower);
        wp_map_mark_all_saved(follower->map);
        unlock(follower);
    }
    return TRUE;
}

gint64 wp_follower_position(const WpFollower *follower) {
    return follower->position;
}

const WpMap *wp_follower_map(const WpFollower *follower) {
    return follower->map;
}

WpMap *wp_follower_unshared_map(WpFollower *follower) {
    g_assert(!follower->plan.sharing);
    return follower->map;
}

const WpTrails *wp_follower_trails(const WpFollower *follower) {
    return wp_learning_trails(follower->learning);
}

const WpLearning *wp_follower_learning(const WpFollower *follower) {
    return follower->learning;
}
