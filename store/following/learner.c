#include "store/following/learner.h"

#include <stdatomic.h>

#include "core/error.h"
#include "store/log.h"
#include "store/searched.h"
#include "store/threads.h"
#include "store/upkeep.h"

#define MOST_WAITING 100000
#define SIGHTINGS_A_TRANSACTION 4096
#define LOAD_PATIENCE_MS 700
/* A busy server commits this often; an idle one looks this often for what other processes append. */
#define BATCH_MS 20
#define IDLE_MS 100
#define RETRY_MS 500
#define CHECKPOINT_SECONDS 60
#define EXPIRY_SECONDS 600
#define LEASE_SECONDS (3 * CHECKPOINT_SECONDS)
/* Keeps a checkpoint's transaction short, since clicks wait behind it. */
#define MOST_UNSAVED_PAGES 10000

struct WpLearner {
    WpStore *store;
    WpFollowPlan plan;
    pthread_t thread;

    pthread_mutex_t mutex; /* guards the rest of this group */
    pthread_cond_t changed;
    GArray *waiting;
    gboolean has_tried_loading, is_stopping;
    gint64 followed, awaited; /* events' ids */

    WpSharing sharing; /* guards the next two and the map; the thread itself reads without it */
    WpFollower *follower;
    WpVisitorKeys keys;
    WpMap *empty_map;

    WpNewcomers *newcomers;

    GArray *in_hand;     /* taken from `waiting`, not yet stored */
    gboolean has_sifted; /* `in_hand` has been through `searching`, which must see each sighting once */
    WpSearching *searching;
    GArray *search_changes; /* not yet stored */
    guint retention;
    gint64 last_save, next_expiry;
    gboolean was_over_limit;
    atomic_uint_fast64_t stored, dropped, rounds;
    atomic_bool has_store, is_failing;
};

static void clear_sighting(void *sighting) {
    wp_sighting_clear(sighting);
}

static GArray *sightings_new(void) {
    GArray *sightings = g_array_new(FALSE, FALSE, sizeof(WpSighting));
    g_array_set_clear_func(sightings, clear_sighting);
    return sightings;
}

static gboolean load(WpLearner *learner, GError **error) {
    if (learner->follower && !wp_follower_has_gap(learner->follower))
        return TRUE;
    WpFollower *follower = wp_follower_load(learner->store, &learner->plan, error);
    pthread_rwlock_wrlock(&learner->sharing.lock);
    WpFollower *stale = learner->follower;
    learner->follower = follower;
    wp_sharing_publish(&learner->sharing, follower ? wp_follower_map(follower) : learner->empty_map);
    g_clear_pointer(&stale, wp_follower_free);

    pthread_mutex_lock(&learner->mutex);
    learner->has_tried_loading = TRUE;
    pthread_cond_broadcast(&learner->changed);
    pthread_mutex_unlock(&learner->mutex);
    return follower != NULL;
}

static gboolean renew_keys(WpLearner *learner, GError **error) {
    gint64 now = g_get_real_time() / 1000;
    if (wp_visitor_keys_are_current(&learner->keys, now))
        return TRUE;
    WpVisitorKeys keys;
    if (!wp_store_renew_keys(learner->store, now, &keys, error))
        return FALSE;
    pthread_rwlock_wrlock(&learner->sharing.lock);
    learner->keys = keys;
    pthread_rwlock_unlock(&learner->sharing.lock);
    return TRUE;
}

/* Searches leave the queue here, so their text cannot reach the log. */
static void sift_searches(WpLearner *learner) {
    WpSighting *sightings = (WpSighting *)(void *)learner->in_hand->data;
    guint kept = 0;
    for (guint i = 0; i < learner->in_hand->len; i++) {
        WpSighting sighting = sightings[i];
        sightings[i] = (WpSighting){0};
        wp_searching_apply(learner->searching, wp_follower_map(learner->follower), &learner->keys.today,
                           &sighting, learner->search_changes);
        if (sighting.search)
            wp_sighting_clear(&sighting);
        else
            sightings[kept++] = sighting;
    }
    g_array_set_size(learner->in_hand, kept);
    learner->has_sifted = TRUE;
}

static gboolean store_search_changes(WpLearner *learner, GError **error) {
    while (learner->search_changes->len > 0) {
        guint count = MIN(learner->search_changes->len, SIGHTINGS_A_TRANSACTION);
        if (!wp_store_change_searches(learner->store,
                                      &g_array_index(learner->search_changes, WpSearchChange, 0), count,
                                      learner->plan.learn->most_queries, error))
            return FALSE;
        g_array_remove_range(learner->search_changes, 0, count);
    }
    return TRUE;
}

static gboolean store_in_hand(WpLearner *learner, GError **error) {
    if (!renew_keys(learner, error))
        return FALSE;
    if (!learner->has_sifted)
        sift_searches(learner);
    while (learner->in_hand->len > 0) {
        guint count = MIN(learner->in_hand->len, SIGHTINGS_A_TRANSACTION);
        guint over_limit = 0;
        if (!wp_store_append(learner->store, wp_follower_map(learner->follower), &learner->keys,
                             learner->newcomers, &g_array_index(learner->in_hand, WpSighting, 0), count,
                             &over_limit, error))
            return FALSE;
        g_array_remove_range(learner->in_hand, 0, count);
        learner->stored += count - over_limit;
        learner->dropped += over_limit;
        if (over_limit && !learner->was_over_limit)
            g_warning(
                "a visited page was not learned: its path is over 512 bytes, the day has brought too many "
                "unlinked addresses, or the store is at limits.pages");
        learner->was_over_limit |= over_limit > 0;
    }
    return store_search_changes(learner, error);
}

static gboolean store_waiting(WpLearner *learner, GError **error) {
    if (!store_in_hand(learner, error))
        return FALSE;
    pthread_mutex_lock(&learner->mutex);
    GArray *taken = learner->waiting;
    learner->waiting = learner->in_hand;
    pthread_mutex_unlock(&learner->mutex);
    learner->in_hand = taken;
    learner->has_sifted = FALSE;
    return store_in_hand(learner, error);
}

/* Our own clicks must not wait behind all that an import has appended, so this takes a few batches only. */
static gboolean follow(WpLearner *learner, gboolean *has_more, GError **error) {
    *has_more = TRUE;
    for (int batches = 0; *has_more && batches < 2 * MOST_WAITING / SIGHTINGS_A_TRANSACTION; batches++)
        if (!wp_follower_advance(learner->follower, has_more, error))
            return FALSE;
    pthread_mutex_lock(&learner->mutex);
    if (learner->awaited > learner->followed)
        pthread_cond_broadcast(&learner->changed);
    learner->followed = wp_follower_position(learner->follower);
    pthread_mutex_unlock(&learner->mutex);
    return TRUE;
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

static gboolean expire_if_due(WpLearner *learner, GError **error) {
    gint64 now = g_get_monotonic_time() / G_USEC_PER_SEC;
    gboolean has_more = FALSE;
    if (!learner->retention || now < learner->next_expiry)
        return TRUE;
    if (!wp_store_expire_events(learner->store, learner->retention, &has_more, error) ||
        !wp_store_expire_searches(learner->store, learner->retention, error))
        return FALSE;
    learner->next_expiry = has_more ? now : now + MIN(learner->retention, EXPIRY_SECONDS);
    return TRUE;
}

static void report(WpLearner *learner, const GError *error) {
    if (error && !learner->is_failing)
        g_warning("learning is paused, and pages are still served: %s", error->message);
    if (!error && learner->is_failing)
        g_message("the store works again, and learning has resumed");
    learner->is_failing = error != NULL;
}

/* FALSE once the learner is stopping. */
static gboolean rest(WpLearner *learner, gboolean has_more) {
    if (!has_more)
        g_usleep(BATCH_MS * 1000UL);
    struct timespec until = wp_deadline_in(learner->is_failing ? RETRY_MS : IDLE_MS);
    pthread_mutex_lock(&learner->mutex);
    while (!learner->is_stopping &&
           (learner->is_failing ||
            (!has_more && learner->waiting->len == 0 && learner->awaited <= learner->followed)) &&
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
        if (load(learner, &error)) {
            /* A store that takes no writes may still bring news, such as a page that turned private. */
            gboolean stored = store_waiting(learner, &error);
            if (follow(learner, &has_more, stored ? &error : NULL) && stored && save_if_due(learner, &error))
                expire_if_due(learner, &error);
        }
        report(learner, error);
        learner->rounds += !error && !has_more && !wp_follower_map(learner->follower)->needs_survey;
    } while (rest(learner, has_more && !learner->is_failing));
    return NULL;
}

WpLearner *wp_learner_new(const WpFollowPlan *plan, guint retention_seconds) {
    WpLearner *learner = g_new0(WpLearner, 1);
    learner->retention = retention_seconds;
    learner->plan = *plan;
    learner->plan.sharing = &learner->sharing;
    learner->newcomers = wp_newcomers_new();
    learner->waiting = sightings_new();
    learner->in_hand = sightings_new();
    learner->searching = wp_searching_new(plan->learn);
    learner->search_changes = wp_search_changes_new();
    learner->empty_map = wp_map_new(plan->rules);
    learner->last_save = g_get_monotonic_time() / G_USEC_PER_SEC;
    pthread_mutex_init(&learner->mutex, NULL);
    wp_cond_init(&learner->changed);
    /* glibc lets readers pass a waiting writer, so a long search holds up the learner and never a page. */
    pthread_rwlock_init(&learner->sharing.lock, NULL);
    return learner;
}

void wp_learner_start(WpLearner *learner, WpStore *store) {
    learner->store = store;
    learner->has_store = TRUE;
    wp_thread_start(&learner->thread, "learner", run, learner);

    struct timespec until = wp_deadline_in(LOAD_PATIENCE_MS);
    pthread_mutex_lock(&learner->mutex);
    while (!learner->has_tried_loading && wp_wait_until(&learner->changed, &learner->mutex, &until))
        continue;
    pthread_mutex_unlock(&learner->mutex);
}

gboolean wp_learner_stop(WpLearner *learner, GError **error) {
    pthread_mutex_lock(&learner->mutex);
    learner->is_stopping = TRUE;
    pthread_cond_broadcast(&learner->changed);
    pthread_mutex_unlock(&learner->mutex);
    if (learner->has_store)
        pthread_join(learner->thread, NULL);

    gboolean has_more = FALSE;
    gboolean has_clicks =
        learner->waiting->len > 0 || learner->in_hand->len > 0 || learner->search_changes->len > 0;
    gboolean ok =
        !has_clicks || (learner->has_store ? load(learner, error) && store_waiting(learner, error)
                                           : wp_fail(error, "the store never opened; see the warning above"));
    if (!ok)
        g_prefix_error(error, "%u views could not be stored: ",
                       learner->waiting->len + learner->in_hand->len + learner->search_changes->len);
    /* The log holds everything by now: a checkpoint that fails only makes the next start slower. */
    if (ok && learner->follower && follow(learner, &has_more, NULL))
        wp_follower_save(learner->follower, 0, NULL);

    g_clear_pointer(&learner->follower, wp_follower_free);
    wp_map_free(learner->empty_map);
    wp_newcomers_free(learner->newcomers);
    g_array_unref(learner->waiting);
    g_array_unref(learner->in_hand);
    g_array_unref(learner->search_changes);
    wp_searching_free(learner->searching);
    pthread_rwlock_destroy(&learner->sharing.lock);
    pthread_cond_destroy(&learner->changed);
    pthread_mutex_destroy(&learner->mutex);
    g_free(learner);
    return ok;
}

void wp_learner_offer(WpLearner *learner, WpSighting *sighting) {
    pthread_mutex_lock(&learner->mutex);
    gboolean fits = learner->waiting->len < MOST_WAITING;
    if (fits)
        g_array_append_val(learner->waiting, *sighting);
    if (learner->waiting->len == 1)
        pthread_cond_broadcast(&learner->changed);
    pthread_mutex_unlock(&learner->mutex);
    if (!fits) {
        wp_sighting_clear(sighting);
        if (learner->dropped++ == 0)
            g_warning(
                "the store is not keeping up, so views are being dropped; check its disk and other writers");
    }
    *sighting = (WpSighting){0};
}

static const WpMap *map_of(const WpLearner *learner) {
    return learner->follower ? wp_follower_map(learner->follower) : learner->empty_map;
}

const WpMap *wp_learner_lock(WpLearner *learner) {
    pthread_rwlock_rdlock(&learner->sharing.lock);
    return map_of(learner);
}

const WpMap *wp_learner_try_lock(WpLearner *learner) {
    return pthread_rwlock_tryrdlock(&learner->sharing.lock) == 0 ? map_of(learner) : NULL;
}

WpMapStamp wp_learner_stamp(const WpLearner *learner) {
    return (WpMapStamp){learner->sharing.version, learner->sharing.restrictions};
}

void wp_learner_unlock(WpLearner *learner) {
    pthread_rwlock_unlock(&learner->sharing.lock);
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

gboolean wp_learner_await(WpLearner *learner, gint64 event, guint patience_ms) {
    struct timespec until = wp_deadline_in(patience_ms);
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

WpLearnerHealth wp_learner_health(WpLearner *learner) {
    return (WpLearnerHealth){learner->stored, learner->dropped, learner->rounds,
                             learner->is_failing || !learner->has_store};
}
