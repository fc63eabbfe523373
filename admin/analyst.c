#include "admin/analyst.h"

#include <stdatomic.h>

#include "core/error.h"
#include "ingest/threads.h"
#include "proxy/http/message.h"

#define TEND_MS 1000
#define IDLE_TIME (10 * G_TIME_SPAN_MINUTE)
/* Loading afresh drops the views that retention has deleted. */
#define LONGEST_LIFE G_TIME_SPAN_HOUR
#define KEPT_MS ((gint64)60 * 60 * 1000)

struct WpAnalyst {
    const WpSettings *settings;
    WpTaskThread thread;
    atomic_bool refuses_calls;
    atomic_int_fast64_t last_asked; /* monotonic microseconds, as the next; 0 for never */

    pthread_mutex_t turn; /* guards the next four */
    gint64 loaded_at;
    WpStore *store;
    WpFollower *follower;
    WpHistory *history;
};

static void unload(WpAnalyst *analyst) {
    g_clear_pointer(&analyst->follower, wp_follower_free);
    g_clear_pointer(&analyst->history, wp_history_free);
}

static gboolean open_store(WpAnalyst *analyst, GError **error) {
    if (!analyst->store)
        analyst->store = wp_store_open(analyst->settings->store.db, WP_STORE_EXISTING, error);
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
    WpFollowPlan plan = wp_settings_follow_plan(analyst->settings);
    plan.on_view = wp_history_add;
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
    do {
        pthread_mutex_lock(&analyst->turn);
        tend(analyst);
        pthread_mutex_unlock(&analyst->turn);
    } while (wp_task_thread_rest(&analyst->thread, TEND_MS));
    return NULL;
}

WpAnalyst *wp_analyst_start(const WpSettings *settings) {
    WpAnalyst *analyst = g_new0(WpAnalyst, 1);
    analyst->settings = settings;
    pthread_mutex_init(&analyst->turn, NULL);
    wp_task_thread_start(&analyst->thread, "analyst", run, analyst);
    return analyst;
}

void wp_analyst_refuse_calls(WpAnalyst *analyst) {
    analyst->refuses_calls = TRUE;
}

void wp_analyst_stop(WpAnalyst *analyst) {
    wp_task_thread_stop(&analyst->thread);
    unload(analyst);
    g_clear_pointer(&analyst->store, wp_store_close);
    pthread_mutex_destroy(&analyst->turn);
    g_free(analyst);
}

void wp_analyst_prepare(WpAnalyst *analyst) {
    analyst->last_asked = g_get_monotonic_time();
    pthread_mutex_lock(&analyst->thread.mutex);
    pthread_cond_signal(&analyst->thread.changed);
    pthread_mutex_unlock(&analyst->thread.mutex);
}

json_t *wp_analyst_answer(WpAnalyst *analyst, const WpApiRoute *route, WpApiCall call, GError **error) {
    analyst->last_asked = g_get_monotonic_time();
    pthread_mutex_lock(&analyst->turn);
    json_t *answer = NULL;
    if (analyst->refuses_calls) {
        g_set_error(error, WP_ERROR, WP_ERROR_STORE_TROUBLE,
                    "the server is stopping; try again when it is back");
    } else if (catch_up(analyst, error)) {
        call.settings = analyst->settings;
        call.store = analyst->store;
        call.map = wp_follower_map(analyst->follower);
        call.history = analyst->history;
        answer = wp_api_read_period(&call, error) ? route->answer(&call, error) : NULL;
    }
    pthread_mutex_unlock(&analyst->turn);
    return answer;
}

struct WpJobs {
    const WpSettings *settings;
    WpAnalyst *analyst; /* from the first job on */
    pthread_t thread;
    WpStop stop;
    _Atomic double share;

    pthread_mutex_t mutex; /* guards the rest, of which the thread may read the next three */
    const WpApiRoute *job; /* that runs, or NULL */
    WpApiCall call;        /* owns its parameters and body */
    guint forgotten;       /* as the job began */
    GHashTable *states;    /* by job */
};

static gint64 now_ms(void) {
    return g_get_real_time() / 1000;
}

typedef struct {
    json_t *value;
    gint64 ended_at;
    guint forgotten;
} State;

static void state_free(void *data) {
    json_decref(((State *)data)->value);
    g_free(data);
}

WpJobs *wp_jobs_new(const WpSettings *settings) {
    WpJobs *jobs = g_new0(WpJobs, 1);
    jobs->settings = settings;
    jobs->states = g_hash_table_new_full(NULL, NULL, NULL, state_free);
    pthread_mutex_init(&jobs->mutex, NULL);
    return jobs;
}

static void await_thread(WpJobs *jobs) {
    pthread_join(jobs->thread, NULL);
    g_ptr_array_unref((GPtrArray *)jobs->call.params);
    json_decref((json_t *)jobs->call.body);
}

void wp_jobs_free(WpJobs *jobs) {
    jobs->stop = TRUE;
    if (jobs->analyst) {
        await_thread(jobs);
        wp_analyst_stop(jobs->analyst);
    }
    g_hash_table_unref(jobs->states);
    pthread_mutex_destroy(&jobs->mutex);
    g_free(jobs);
}

static guint count_forgotten(const WpJobs *jobs) {
    guint count = wp_live_map_lock(wp_learner_map(jobs->call.learner))->forgotten;
    wp_live_map_unlock(wp_learner_map(jobs->call.learner));
    return count;
}

static void note_progress(guint64 done, guint64 total, void *data) {
    ((WpJobs *)data)->share = total ? MIN(1, (double)done / (double)total) : 0;
}

static json_t *describe(const WpJobs *jobs, const char *state) {
    json_t *value = json_pack("{ss so}", "state", state, "asked", json_deep_copy(jobs->call.body));
    for (const char *const *name = (const char *const[]){"site", "from", "to", NULL}; *name; name++)
        json_object_set_new(value, *name, json_pack("s?", wp_params_get(jobs->call.params, *name)));
    return value;
}

static void *run_job(void *data) {
    WpJobs *jobs = data;
    wp_thread_give_way();
    g_autoptr(GError) error = NULL;
    WpApiCall call = jobs->call;
    call.watch = &(WpWatch){note_progress, jobs, &jobs->stop};
    json_auto_t *answer = wp_analyst_answer(jobs->analyst, jobs->job, call, &error);
    g_autofree char *message = g_utf8_make_valid(error ? error->message : "it gave no answer", -1);

    gboolean was_stopped = jobs->stop; /* read once, or a late stop would leave a failure without its error */
    State state = {describe(jobs, answer        ? "done"
                                  : was_stopped ? "stopped"
                                                : "failed"),
                   now_ms(), jobs->forgotten};
    json_object_set_new(state.value, "ended", wp_api_time(state.ended_at));
    if (answer)
        json_object_set_new(state.value, "answer", g_steal_pointer(&answer));
    else if (!was_stopped)
        json_object_set_new(state.value, "error", json_string(message));
    pthread_mutex_lock(&jobs->mutex);
    g_hash_table_insert(jobs->states, (void *)g_steal_pointer(&jobs->job), g_memdup2(&state, sizeof state));
    pthread_mutex_unlock(&jobs->mutex);
    return NULL;
}

static void *copy_text(const void *text, G_GNUC_UNUSED void *data) {
    return g_strdup(text);
}

gboolean wp_jobs_start(WpJobs *jobs, const WpApiRoute *job, const WpApiCall *call, GError **error) {
    pthread_mutex_lock(&jobs->mutex);
    const WpApiRoute *other = jobs->job;
    if (!other) {
        if (jobs->analyst)
            await_thread(jobs);
        else
            jobs->analyst = wp_analyst_start(jobs->settings);
        jobs->job = job;
        jobs->call = *call;
        jobs->call.params = g_ptr_array_copy((GPtrArray *)call->params, copy_text, NULL);
        jobs->call.body = json_deep_copy(call->body);
        jobs->forgotten = count_forgotten(jobs);
        jobs->stop = FALSE;
        jobs->share = 0;
        wp_thread_start(&jobs->thread, "job", run_job, jobs);
    }
    pthread_mutex_unlock(&jobs->mutex);
    return !other || wp_refuse(error, "%s is still running; wait for it, or stop it", other->name);
}

void wp_jobs_stop(WpJobs *jobs, const WpApiRoute *job) {
    pthread_mutex_lock(&jobs->mutex);
    if (jobs->job == job)
        jobs->stop = TRUE;
    pthread_mutex_unlock(&jobs->mutex);
}

json_t *wp_jobs_state(WpJobs *jobs, const WpApiRoute *job) {
    pthread_mutex_lock(&jobs->mutex);
    State *last = g_hash_table_lookup(jobs->states, job);
    if (last && last->forgotten != count_forgotten(jobs)) { /* its question or answer may name the page */
        json_decref(last->value);
        last->value = json_pack("{ss}", "state", "dropped");
    }
    json_t *value = NULL;
    if (jobs->job == job) {
        value = describe(jobs, "running");
        json_object_set_new(value, "share", json_real(jobs->share));
    } else if (last && now_ms() - last->ended_at < KEPT_MS) {
        value = json_deep_copy(last->value);
    }
    pthread_mutex_unlock(&jobs->mutex);
    return value ? value : json_pack("{ss}", "state", "none");
}
