#include "admin/jobs.h"

#include "admin/analyst.h"
#include "core/error.h"
#include "ingest/threads.h"
#include "proxy/http/params.h"

#define KEPT_MS ((gint64)60 * 60 * 1000)

struct WpJobs {
    const WpProxy *proxy;
    WpAnalyst *analyst; /* from the first job on */
    pthread_t thread;
    WpStop stop;
    _Atomic double share;

    pthread_mutex_t mutex; /* guards the rest, of which the thread may read the next four */
    const WpApiRoute *job; /* that runs, or NULL */
    GPtrArray *params;
    json_t *body;
    guint forgotten;    /* as the job began */
    GHashTable *states; /* by job */
};

static gint64 now(void) {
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

WpJobs *wp_jobs_new(const WpProxy *proxy) {
    WpJobs *jobs = g_new0(WpJobs, 1);
    jobs->proxy = proxy;
    jobs->states = g_hash_table_new_full(NULL, NULL, NULL, state_free);
    pthread_mutex_init(&jobs->mutex, NULL);
    return jobs;
}

static void await_thread(WpJobs *jobs) {
    pthread_join(jobs->thread, NULL);
    g_ptr_array_unref(jobs->params);
    json_decref(jobs->body);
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
    guint count = wp_learner_lock(jobs->proxy->learner)->forgotten;
    wp_learner_unlock(jobs->proxy->learner);
    return count;
}

static void note_progress(guint64 done, guint64 total, void *data) {
    ((WpJobs *)data)->share = total ? MIN(1, (double)done / (double)total) : 0;
}

static json_t *describe(const WpJobs *jobs, const char *state) {
    json_t *value = json_pack("{ss so}", "state", state, "asked", json_deep_copy(jobs->body));
    for (const char *const *name = (const char *const[]){"site", "from", "to", NULL}; *name; name++)
        json_object_set_new(value, *name, json_pack("s?", wp_params_get(jobs->params, *name)));
    return value;
}

static void *run(void *data) {
    WpJobs *jobs = data;
    wp_thread_give_way();
    g_autoptr(GError) error = NULL;
    WpApiCall call = {
        .params = jobs->params, .body = jobs->body, .watch = &(WpWatch){note_progress, jobs, &jobs->stop}};
    json_auto_t *answer = wp_analyst_answer(jobs->analyst, jobs->job, call, &error);
    g_autofree char *message = g_utf8_make_valid(error ? error->message : "it gave no answer", -1);

    gboolean was_stopped = jobs->stop; /* read once, or a late stop would leave a failure without its error */
    State state = {describe(jobs, answer        ? "done"
                                  : was_stopped ? "stopped"
                                                : "failed"),
                   now(), jobs->forgotten};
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

gboolean wp_jobs_start(WpJobs *jobs, const WpApiRoute *job, const GPtrArray *params, const json_t *body,
                       GError **error) {
    pthread_mutex_lock(&jobs->mutex);
    const WpApiRoute *other = jobs->job;
    if (!other) {
        if (jobs->analyst)
            await_thread(jobs);
        else
            jobs->analyst = wp_analyst_start(jobs->proxy);
        jobs->job = job;
        jobs->params = g_ptr_array_copy((GPtrArray *)params, copy_text, NULL);
        jobs->body = json_deep_copy(body);
        jobs->forgotten = count_forgotten(jobs);
        jobs->stop = FALSE;
        jobs->share = 0;
        wp_thread_start(&jobs->thread, "job", run, jobs);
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
    } else if (last && now() - last->ended_at < KEPT_MS) {
        value = json_deep_copy(last->value);
    }
    pthread_mutex_unlock(&jobs->mutex);
    return value ? value : json_pack("{ss}", "state", "none");
}
