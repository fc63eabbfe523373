#include "admin/analyst.h"

#include <stdatomic.h>

#include "core/error.h"
#include "ingest/threads.h"

#define TEND_MS 1000
#define IDLE_TIME (10 * G_TIME_SPAN_MINUTE)
/* Loading afresh drops the views that retention has deleted. */
#define LONGEST_LIFE G_TIME_SPAN_HOUR

struct WpAnalyst {
    const WpProxy *proxy;
    pthread_t thread;
    atomic_bool refuses_calls;
    atomic_int_fast64_t last_asked; /* monotonic microseconds, as the next; 0 for never */

    pthread_mutex_t turn; /* guards the next four */
    gint64 loaded_at;
    WpStore *store;
    WpFollower *follower;
    WpHistory *history;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    gboolean is_stopping;
};

static void unload(WpAnalyst *analyst) {
    g_clear_pointer(&analyst->follower, wp_follower_free);
    g_clear_pointer(&analyst->history, wp_history_free);
}

static gboolean open_store(WpAnalyst *analyst, GError **error) {
    if (!analyst->store)
        analyst->store = wp_store_open(analyst->proxy->settings->store.db, WP_STORE_EXISTING, error);
    return analyst->store != NULL;
}

static gboolean catch_up(WpAnalyst *analyst, GError **error) {
    if (analyst->follower && !wp_follower_catch_up(analyst->follower, error))
        return FALSE;
    if (analyst->follower && !wp_follower_has_gap(analyst->follower))
        return TRUE;
    unload(analyst);
    if (!open_store(analyst, error))
        return FALSE;
    WpFollowPlan plan = wp_settings_follow_plan(analyst->proxy->settings);
    plan.on_view = wp_history_hear;
    plan.view_data = analyst->history = wp_history_new();
    analyst->loaded_at = g_get_monotonic_time();
    analyst->follower = wp_follower_load(analyst->store, &plan, error);
    return analyst->follower != NULL;
}

/* Trouble in the store is reported by the learner, and to the next caller. */
static void tend(WpAnalyst *analyst) {
    gint64 now = g_get_monotonic_time();
    gboolean is_wanted = analyst->last_asked && now - analyst->last_asked < IDLE_TIME;
    if (!is_wanted || now - analyst->loaded_at > LONGEST_LIFE)
        unload(analyst);
    if (is_wanted)
        catch_up(analyst, NULL);
}

static void *run(void *data) {
    WpAnalyst *analyst = data;
    wp_thread_give_way();
    for (gboolean goes_on = TRUE; goes_on;) {
        pthread_mutex_lock(&analyst->turn);
        tend(analyst);
        pthread_mutex_unlock(&analyst->turn);
        struct timespec until = wp_deadline_in(TEND_MS);
        pthread_mutex_lock(&analyst->mutex);
        if (!analyst->is_stopping)
            wp_wait_until(&analyst->changed, &analyst->mutex, &until);
        goes_on = !analyst->is_stopping;
        pthread_mutex_unlock(&analyst->mutex);
    }
    return NULL;
}

WpAnalyst *wp_analyst_start(const WpProxy *proxy) {
    WpAnalyst *analyst = g_new0(WpAnalyst, 1);
    analyst->proxy = proxy;
    pthread_mutex_init(&analyst->turn, NULL);
    pthread_mutex_init(&analyst->mutex, NULL);
    wp_cond_init(&analyst->changed);
    wp_thread_start(&analyst->thread, "analyst", run, analyst);
    return analyst;
}

void wp_analyst_refuse_calls(WpAnalyst *analyst) {
    analyst->refuses_calls = TRUE;
}

void wp_analyst_stop(WpAnalyst *analyst) {
    pthread_mutex_lock(&analyst->mutex);
    analyst->is_stopping = TRUE;
    pthread_cond_signal(&analyst->changed);
    pthread_mutex_unlock(&analyst->mutex);
    pthread_join(analyst->thread, NULL);
    unload(analyst);
    g_clear_pointer(&analyst->store, wp_store_close);
    pthread_cond_destroy(&analyst->changed);
    pthread_mutex_destroy(&analyst->mutex);
    pthread_mutex_destroy(&analyst->turn);
    g_free(analyst);
}

void wp_analyst_prepare(WpAnalyst *analyst) {
    analyst->last_asked = g_get_monotonic_time();
    pthread_mutex_lock(&analyst->mutex);
    pthread_cond_signal(&analyst->changed);
    pthread_mutex_unlock(&analyst->mutex);
}

json_t *wp_analyst_answer(WpAnalyst *analyst, const WpApiRoute *route, WpApiCall call, GError **error) {
    analyst->last_asked = g_get_monotonic_time();
    pthread_mutex_lock(&analyst->turn);
    json_t *answer = NULL;
    if (analyst->refuses_calls) {
        g_set_error(error, WP_ERROR, WP_ERROR_STORE_TROUBLE,
                    "the server is stopping; try again when it is back");
    } else if (catch_up(analyst, error)) {
        call.settings = analyst->proxy->settings;
        call.proxy = analyst->proxy;
        call.store = analyst->store;
        call.map = wp_follower_map(analyst->follower);
        call.history = analyst->history;
        answer = wp_api_read_period(&call, error) ? route->answer(&call, error) : NULL;
    }
    pthread_mutex_unlock(&analyst->turn);
    return answer;
}
