#include "site/learner.h"

#include <sodium.h>
#include <stdatomic.h>

#include "core/error.h"
#include "ingest/threads.h"
#include "store/comparing.h"
#include "store/log.h"
#include "store/recorder.h"
#include "store/rescue.h"
#include "store/retention.h"
#include "store/staging.h"
#include "store/store.h"
#include "store/time_zone.h"

#define MOST_WAITING 100000
#define BATCHES_A_ROUND 48
#define LOAD_TIMEOUT_MS 700
/* A busy server commits this often; an idle one looks this often for what other processes append. */
#define BATCH_MS 20
#define IDLE_MS 100
#define RETRY_MS 500
#define CHECKPOINT_SECONDS 60
#define LEASE_SECONDS (3 * CHECKPOINT_SECONDS)
/* Keeps a checkpoint's transaction short, since clicks wait behind it. */
#define MOST_UNSAVED_PAGES 20000

struct WpLearner {
    WpStore *store;
    char *location; /* as it is shown; the store may never open */
    WpFollowPlan plan;
    pthread_t thread;

    pthread_mutex_t mutex; /* guards the rest of this group */
    pthread_cond_t changed;
    GArray *waiting;
    gboolean has_had_round, is_stopping;
    WpRole role;
    gint64 followed, awaited; /* events' ids, as the next two */
    gint64 tallied, tally_awaited;
    guint tally_waiters;

    WpLiveMap *live; /* its lock guards the next two as well; the thread itself reads without it */
    WpFollower *follower;
    WpVisitorKeys keys;

    WpRecorder *recorder;
    GArray *in_hand; /* taken from `waiting`, not yet stored */
    gint64 taken_at; /* monotonic, as the next */
    gint64
        round_began; /* the round ends once all that was seen before this is in the map; 0 between rounds */
    guint retention;
    gboolean has_set_time_zone;
    gboolean is_paused; /* in this round */
    gint64 last_save, next_expiry, next_handover;
    atomic_uint_fast64_t stored, dropped, over_limit, rounds;
    atomic_uint rescues;
    atomic_bool has_store, is_failing, is_displaced;
};

static gboolean map_fits_store(void *data) {
    WpLearner *learner = data;
    return !learner->follower || wp_follower_fits_store(learner->follower);
}

static gboolean load(WpLearner *learner, GError **error) {
    if (learner->follower && !wp_follower_has_gap(learner->follower))
        return TRUE;
    wp_store_guard_writes(learner->store, NULL,
                          NULL); /* the old map has no say in what the new one tallies */
    WpFollower *follower = wp_follower_load(learner->store, &learner->plan, error);
    wp_store_guard_writes(learner->store, map_fits_store, learner);
    pthread_rwlock_wrlock(&learner->plan.sharing->lock);
    WpFollower *stale = learner->follower;
    learner->follower = follower;
    wp_live_map_replace(learner->live, follower ? wp_follower_map(follower) : NULL);
    pthread_rwlock_unlock(&learner->plan.sharing->lock);
    g_clear_pointer(&stale, wp_follower_free);
    pthread_mutex_lock(&learner->mutex);
    learner->tallied = 0; /* the log may have gone back */
    pthread_mutex_unlock(&learner->mutex);
    return follower != NULL;
}

/* A lost store is saved one round after it was missed, when whatever removed its files has done. */
static gboolean keep_store(WpLearner *learner, GError **error) {
    gboolean ok = (!learner->is_failing || wp_store_rescue(learner->store, learner->follower, error)) &&
                  wp_store_check_place(learner->store, error);
    learner->rescues = wp_store_rescues(learner->store).count;
    learner->is_displaced = wp_store_rescues(learner->store).is_displaced;
    return ok;
}

static gboolean has_gap(const WpLearner *learner) {
    return learner->follower && wp_follower_has_gap(learner->follower);
}

static gboolean renew_keys(WpLearner *learner, GError **error) {
    gint64 now = g_get_real_time() / 1000;
    if (wp_visitor_keys_are_current(&learner->keys, now))
        return TRUE;
    WpVisitorKeys keys;
    if (!wp_store_renew_keys(learner->store, now, &keys, error))
        return FALSE;
    pthread_rwlock_wrlock(&learner->plan.sharing->lock);
    learner->keys = keys;
    wp_live_map_set_token(learner->live, keys.names.day ? wp_pseudonym(&keys.names, 0) : 0);
    pthread_rwlock_unlock(&learner->plan.sharing->lock);
    return TRUE;
}

static void publish_recording(WpLearner *learner) {
    WpRecorderState state = wp_recorder_state(learner->recorder);
    if (state.over_limit && !learner->over_limit)
        g_warning("a visited page was not learned: its path is over 512 bytes, the day has brought too many "
                  "unlinked addresses, or the store is at limits.pages");
    learner->stored = state.stored;
    learner->over_limit = state.over_limit;
    pthread_mutex_lock(&learner->mutex);
    learner->role = state.role;
    pthread_mutex_unlock(&learner->mutex);
}

static gboolean store_in_hand(WpLearner *learner, GError **error) {
    if (!renew_keys(learner, error))
        return FALSE;
    for (guint i = 0; i < learner->in_hand->len; i++)
        wp_action_sign(&g_array_index(learner->in_hand, WpAction, i), &learner->keys);
    gboolean ok =
        wp_recorder_record(learner->recorder, learner->follower, learner->in_hand, learner->taken_at, error);
    publish_recording(learner);
    return ok;
}

static gboolean store_waiting(WpLearner *learner, GError **error) {
    if (learner->in_hand->len > 0 && !store_in_hand(learner, error))
        return FALSE;
    pthread_mutex_lock(&learner->mutex);
    GArray *taken = learner->waiting;
    learner->waiting = learner->in_hand;
    learner->taken_at = g_get_monotonic_time();
    pthread_mutex_unlock(&learner->mutex);
    learner->in_hand = taken;
    learner->round_began = learner->round_began ? learner->round_began : learner->taken_at;
    return store_in_hand(learner, error);
}

/* Only once, or servers that disagree would change it in turns. */
static gboolean set_time_zone(WpLearner *learner, GError **error) {
    if (!learner->has_set_time_zone)
        learner->has_set_time_zone = wp_store_set_time_zone(learner->store, learner->plan.time_zone, error);
    return learner->has_set_time_zone;
}

/* A server that shares the store, or that a reload replaced, may have stopped since the start. */
static gboolean take_over_if_due(WpLearner *learner, GError **error) {
    gint64 now = g_get_monotonic_time() / G_USEC_PER_SEC;
    if (now < learner->next_handover && !learner->is_failing)
        return TRUE;
    learner->next_handover = now + CHECKPOINT_SECONDS;
    return wp_handover_take(learner->store, error);
}

/* Our own clicks must not wait behind all that an import has appended, so this takes a few batches only. */
static gboolean apply_events(WpLearner *learner, gboolean *has_more, GError **error) {
    guint releases = wp_live_map_count_releases(learner->live);
    *has_more = TRUE;
    for (int batches = 0; *has_more && batches < BATCHES_A_ROUND; batches++)
        if (!wp_follower_advance(learner->follower, has_more, error))
            return FALSE;
    if (releases > 0 && !*has_more)
        wp_live_map_end_holds(learner->live, releases);
    pthread_mutex_lock(&learner->mutex);
    if (learner->awaited > learner->followed)
        pthread_cond_broadcast(&learner->changed);
    learner->followed = wp_follower_position(learner->follower);
    pthread_mutex_unlock(&learner->mutex);
    return TRUE;
}

/* While a call of the owner's reads the map, the events wait in the log. */
static gboolean follow(WpLearner *learner, gboolean *has_more, GError **error) {
    *has_more = FALSE;
    learner->is_paused = !wp_live_map_try_begin_changes(learner->live);
    if (learner->is_paused)
        return TRUE;
    gboolean ok = apply_events(learner, has_more, error);
    wp_live_map_end_changes(learner->live);
    return ok;
}

static gboolean save_if_due(WpLearner *learner, GError **error) {
    gint64 now = g_get_monotonic_time() / G_USEC_PER_SEC;
    gboolean has_many = wp_follower_map(learner->follower)->unsaved->len >= MOST_UNSAVED_PAGES;
    if (now - learner->last_save <
        (has_many ? 1 : MIN(CHECKPOINT_SECONDS, learner->retention ? learner->retention : G_MAXUINT)))
        return TRUE;
    learner->last_save = now;
    return wp_follower_save(learner->follower, LEASE_SECONDS, error);
}

/* Between checkpoints, the totals are saved only for a caller who waits. */
static gboolean save_totals_if_awaited(WpLearner *learner, gboolean has_more, GError **error) {
    pthread_mutex_lock(&learner->mutex);
    gint64 awaited = learner->tally_awaited;
    pthread_mutex_unlock(&learner->mutex);
    gboolean is_wanted = awaited > wp_follower_totals_position(learner->follower) &&
                         (!has_more || awaited <= wp_follower_position(learner->follower));
    if (is_wanted && !wp_follower_save_totals(learner->follower, error))
        return FALSE;
    pthread_mutex_lock(&learner->mutex);
    if (learner->tally_awaited > learner->tallied)
        pthread_cond_broadcast(&learner->changed);
    learner->tallied = MIN(wp_follower_totals_position(learner->follower), learner->followed);
    pthread_mutex_unlock(&learner->mutex);
    return TRUE;
}

static gboolean expire_if_due(WpLearner *learner, GError **error) {
    gint64 now = g_get_monotonic_time() / G_USEC_PER_SEC;
    gboolean has_more = FALSE;
    if (now < learner->next_expiry)
        return TRUE;
    if (!wp_store_advance_comparisons(learner->store, wp_follower_map(learner->follower), learner->plan.learn,
                                      wp_follower_position(learner->follower), learner->retention, &has_more,
                                      error) ||
        (!has_more && !wp_store_expire(learner->store, learner->retention, &has_more, error)))
        return FALSE;
    learner->next_expiry =
        has_more ? now
                 : now + MIN(learner->retention ? learner->retention : G_MAXUINT, WP_EXPIRY_INTERVAL_SECONDS);
    return TRUE;
}

static void report(WpLearner *learner, const GError *error) {
    if (error && !learner->is_failing)
        g_warning("learning is paused, and pages are still served: %s", error->message);
    if (!error && learner->is_failing)
        g_message("the store works again, and learning has resumed");
    pthread_mutex_lock(&learner->mutex);
    if (error && !learner->is_failing) /* nobody need wait for the totals */
        pthread_cond_broadcast(&learner->changed);
    learner->is_failing = error != NULL;
    pthread_mutex_unlock(&learner->mutex);
}

/* FALSE once the learner is stopping. */
static gboolean rest(WpLearner *learner, gboolean has_more) {
    if (!has_more)
        g_usleep(BATCH_MS * 1000UL);
    struct timespec until = wp_deadline_in(learner->is_failing ? RETRY_MS : IDLE_MS);
    pthread_mutex_lock(&learner->mutex);
    if (!learner->has_had_round)
        pthread_cond_broadcast(&learner->changed);
    learner->has_had_round = TRUE;
    while (!learner->is_stopping &&
           (learner->is_failing ||
            (!has_more && learner->waiting->len == 0 && learner->awaited <= learner->followed &&
             learner->tally_awaited <= learner->tallied)) &&
           wp_wait_until(&learner->changed, &learner->mutex, &until))
        continue;
    gboolean goes_on = !learner->is_stopping;
    pthread_mutex_unlock(&learner->mutex);
    return goes_on;
}

static void *run(void *data) {
    WpLearner *learner = data;
    gboolean has_more = FALSE;
    do {
        g_autoptr(GError) error = NULL;
        gboolean was_loaded = keep_store(learner, &error) && load(learner, &error);
        if (was_loaded) {
            /* A store that takes no writes may still bring news, such as a page that turned private. */
            gboolean stored = set_time_zone(learner, &error) && take_over_if_due(learner, &error) &&
                              store_waiting(learner, &error);
            if (follow(learner, &has_more, stored ? &error : NULL) && stored && !learner->is_paused &&
                save_totals_if_awaited(learner, has_more, &error) && save_if_due(learner, &error))
                expire_if_due(learner, &error);
        }
        if (has_gap(learner) && was_loaded) { /* what it refused to write is written after the next load */
            has_more = TRUE;
            continue;
        }
        report(learner, error);
        if (!error && !has_more && !learner->is_paused && !wp_follower_map(learner->follower)->needs_survey &&
            !wp_recorder_is_behind(learner->recorder, learner->round_began)) {
            learner->round_began = 0;
            learner->rounds++;
        }
    } while (rest(learner, has_more && !learner->is_failing));
    return NULL;
}

WpLearner *wp_learner_new(const char *location, const WpFollowPlan *plan, guint retention_seconds) {
    WpLearner *learner = g_new0(WpLearner, 1);
    learner->location = wp_location_shown(location);
    learner->retention = retention_seconds;
    learner->plan = *plan;
    learner->plan.tallies = TRUE;
    learner->live = wp_live_map_new(plan->rules);
    learner->plan.sharing = wp_live_map_sharing(learner->live);
    learner->waiting = wp_actions_new();
    learner->in_hand = wp_actions_new();
    learner->last_save = g_get_monotonic_time() / G_USEC_PER_SEC;
    pthread_mutex_init(&learner->mutex, NULL);
    wp_cond_init(&learner->changed);
    return learner;
}

void wp_learner_start(WpLearner *learner, WpStore *store, const WpReplica *self) {
    learner->store = store;
    learner->recorder = wp_recorder_new(store, learner->plan.learn, self);
    learner->has_store = TRUE;
    wp_thread_start(&learner->thread, "learner", run, learner);

    struct timespec until = wp_deadline_in(LOAD_TIMEOUT_MS);
    pthread_mutex_lock(&learner->mutex);
    while (!learner->has_had_round && wp_wait_until(&learner->changed, &learner->mutex, &until))
        continue;
    pthread_mutex_unlock(&learner->mutex);
}

static guint count_unstored(const WpLearner *learner) {
    return learner->waiting->len + learner->in_hand->len +
           (learner->recorder ? wp_recorder_state(learner->recorder).unstored : 0);
}

static gboolean load_and_store(WpLearner *learner, GError **error) {
    while (load(learner, error)) {
        if (store_waiting(learner, error))
            return TRUE;
        if (!has_gap(learner))
            break;
        g_clear_error(error);
    }
    return FALSE;
}

/* A database that was dropped a moment ago is missed only when it is used. */
static gboolean rescue_at_last(WpLearner *learner, GError **error) {
    gboolean has_more = FALSE;
    if (learner->follower && !learner->is_failing)
        wp_follower_advance(learner->follower, &has_more, NULL);
    return wp_store_rescue(learner->store, learner->follower, error);
}

static gboolean store_the_rest(WpLearner *learner, GError **error) {
    if (count_unstored(learner) == 0)
        return TRUE;
    if (!learner->has_store)
        return wp_fail(error, "the store never opened; see the warning above");
    if (!load_and_store(learner, error))
        return FALSE;
    learner->is_failing = FALSE;
    return TRUE;
}

/* For actions that the store has refused with `error`. TRUE, and no error, if nothing is lost. */
static gboolean hand_over(WpLearner *learner, GError **error) {
    GArray *all = learner->in_hand;
    g_array_append_vals(all, learner->waiting->data, learner->waiting->len);
    g_array_set_clear_func(learner->waiting, NULL);
    g_array_set_size(learner->waiting, 0);
    if (!learner->keys.names.day) { /* the store's were never read, and no client may be written unkeyed */
        randombytes_buf(learner->keys.today.bytes, sizeof learner->keys.today.bytes);
        randombytes_buf(learner->keys.names.bytes, sizeof learner->keys.names.bytes);
    }
    for (guint i = 0; i < all->len; i++)
        wp_action_sign(&g_array_index(all, WpAction, i), &learner->keys);
    g_autoptr(GError) unwritten = NULL;
    const char *location = learner->has_store ? wp_store_name(learner->store) : learner->location;
    g_autofree char *path = all->len > 0 ? wp_handover_leave(location, all, &unwritten) : NULL;
    if (unwritten)
        g_warning("%s", unwritten->message);
    if (path) {
        g_warning("the store takes no writes, so %u views wait in %s for the next server", all->len, path);
        g_array_set_size(all, 0);
    }
    if (count_unstored(learner) > 0)
        g_prefix_error(error, "%u views could not be stored: ", count_unstored(learner));
    else if (path)
        g_clear_error(error);
    return path && count_unstored(learner) == 0;
}

gboolean wp_learner_stop(WpLearner *learner, GError **error) {
    pthread_mutex_lock(&learner->mutex);
    learner->is_stopping = TRUE;
    pthread_cond_broadcast(&learner->changed);
    pthread_mutex_unlock(&learner->mutex);
    if (learner->has_store)
        pthread_join(learner->thread, NULL);

    gboolean has_more = FALSE;
    gboolean ok = (!learner->has_store || rescue_at_last(learner, error)) && store_the_rest(learner, error);
    if (ok && learner->follower && !learner->is_failing)
        wp_recorder_leave(learner->recorder, learner->follower);
    /* The log holds everything by now: a checkpoint that fails only makes the next start slower. */
    if (ok && learner->follower && follow(learner, &has_more, NULL))
        wp_follower_save(learner->follower, 0, NULL);
    ok = ok || hand_over(learner, error);

    if (learner->has_store)
        wp_store_guard_writes(learner->store, NULL, NULL);
    g_clear_pointer(&learner->follower, wp_follower_free);
    wp_live_map_free(learner->live);
    g_clear_pointer(&learner->recorder, wp_recorder_free);
    g_array_unref(learner->waiting);
    g_array_unref(learner->in_hand);
    pthread_cond_destroy(&learner->changed);
    pthread_mutex_destroy(&learner->mutex);
    g_free(learner->location);
    g_free(learner);
    return ok;
}

void wp_learner_offer(WpLearner *learner, WpAction *action) {
    pthread_mutex_lock(&learner->mutex);
    action->stamp = g_get_monotonic_time(); /* under the lock, so that the queue is in order */
    gboolean fits = learner->waiting->len < MOST_WAITING;
    if (fits)
        g_array_append_val(learner->waiting, *action);
    if (learner->waiting->len == 1)
        pthread_cond_broadcast(&learner->changed);
    pthread_mutex_unlock(&learner->mutex);
    if (!fits) {
        wp_action_clear(action);
        if (learner->dropped++ == 0)
            g_warning(
                "the store is not keeping up, so views are being dropped; check its disk and other writers");
    }
    *action = (WpAction){0};
}

WpLiveMap *wp_learner_map(WpLearner *learner) {
    return learner->live;
}

const WpVisitor *wp_learner_visitor(const WpLearner *learner, const WpClient *client) {
    if (!learner->follower)
        return NULL;
    const WpTrails *trails = wp_follower_trails(learner->follower);
    const WpVisitor *visitor = wp_trails_find(trails, wp_visitor_today(&learner->keys, client));
    if (!visitor && learner->keys.yesterday.day)
        visitor = wp_trails_find(trails, wp_pseudonym(&learner->keys.yesterday, client->browser));
    return visitor;
}

guint64 wp_learner_pseudonym(const WpLearner *learner, const WpClient *client) {
    return wp_visitor_today(&learner->keys, client);
}

gboolean wp_learner_await(WpLearner *learner, gint64 event, guint timeout_ms) {
    struct timespec until = wp_deadline_in(timeout_ms);
    pthread_mutex_lock(&learner->mutex);
    learner->awaited = MAX(learner->awaited, event);
    pthread_cond_broadcast(&learner->changed);
    while (learner->followed < event && !learner->is_stopping &&
           wp_wait_until(&learner->changed, &learner->mutex, &until))
        continue;
    gboolean has_it = learner->followed >= event;
    pthread_mutex_unlock(&learner->mutex);
    return has_it;
}

gboolean wp_learner_await_totals(WpLearner *learner, gint64 event, guint timeout_ms) {
    struct timespec until = wp_deadline_in(timeout_ms);
    pthread_mutex_lock(&learner->mutex);
    learner->tally_waiters++;
    learner->tally_awaited = MAX(learner->tally_awaited, event);
    pthread_cond_broadcast(&learner->changed);
    while (learner->tallied < event && !learner->is_stopping && !learner->is_failing &&
           wp_wait_until(&learner->changed, &learner->mutex, &until))
        continue;
    gboolean has_it = learner->tallied >= event;
    if (--learner->tally_waiters == 0)
        learner->tally_awaited = 0;
    pthread_mutex_unlock(&learner->mutex);
    return has_it;
}

WpRole wp_learner_role(WpLearner *learner) {
    pthread_mutex_lock(&learner->mutex);
    WpRole role = learner->role;
    pthread_mutex_unlock(&learner->mutex);
    return role;
}

WpLearnerHealth wp_learner_health(WpLearner *learner) {
    return (WpLearnerHealth){learner->stored,  learner->dropped + learner->over_limit,
                             learner->rounds,  learner->is_failing || !learner->has_store,
                             learner->rescues, learner->is_displaced};
}
