#include "site/search_thread.h"

#include "core/rate.h"
#include "ingest/threads.h"

#define CLIENT_SLOTS 4096
#define MOST_WAITING 512
#define BURST_SECONDS 10

struct WpSearchThread {
    WpStore *store;
    WpLiveMap *map;
    guint a_second;
    WpTaskThread thread; /* its mutex guards the rest */
    GPtrArray *waiting;
    WpRate rates[CLIENT_SLOTS];
};

static WpRate *rate_of(WpSearchThread *searches, const WpSearchTask *task) {
    return &searches->rates[task->client % CLIENT_SLOTS];
}

static WpSearchTask *next_task(WpSearchThread *searches) {
    pthread_mutex_lock(&searches->thread.mutex);
    GPtrArray *waiting = searches->waiting;
    while (waiting->len == 0 && !searches->thread.is_stopping)
        pthread_cond_wait(&searches->thread.changed, &searches->thread.mutex);
    guint chosen = 0;
    for (guint i = 1; i < waiting->len; i++)
        if (rate_of(searches, waiting->pdata[i])->paid_until <
            rate_of(searches, waiting->pdata[chosen])->paid_until)
            chosen = i;
    WpSearchTask *task = waiting->len ? g_ptr_array_steal_index(waiting, chosen) : NULL;
    pthread_mutex_unlock(&searches->thread.mutex);
    return task;
}

static void *run(void *data) {
    WpSearchThread *searches = data;
    wp_thread_give_way();
    for (WpSearchTask *task; (task = next_task(searches));) {
        if (!task->is_abandoned)
            wp_search(searches->store, NULL, searches->map, &task->rank, &task->query, &task->results,
                      &task->error);
        task->on_done(task);
    }
    return NULL;
}

WpSearchThread *wp_search_thread_start(WpStore *store, WpLiveMap *map, guint searches_a_second) {
    WpSearchThread *searches = g_new0(WpSearchThread, 1);
    searches->store = store;
    searches->map = map;
    searches->a_second = searches_a_second;
    searches->waiting = g_ptr_array_new();
    wp_task_thread_start(&searches->thread, "search", run, searches);
    return searches;
}

void wp_search_thread_stop(WpSearchThread *searches) {
    wp_task_thread_stop(&searches->thread);
    g_ptr_array_unref(searches->waiting);
    g_free(searches);
}

WpSearchAdmission wp_search_thread_submit(WpSearchThread *searches, WpSearchTask *task) {
    guint a_second = searches->a_second;
    /* Keystrokes leave half of the burst for the search that they end in. */
    guint burst = a_second * BURST_SECONDS / (task->query.is_typing ? 2 : 1);
    WpSearchAdmission admission = WP_SEARCH_ACCEPTED;
    pthread_mutex_lock(&searches->thread.mutex);
    if (searches->waiting->len >= MOST_WAITING) {
        admission = WP_SEARCH_TOO_BUSY;
    } else if (!wp_rate_take(rate_of(searches, task), g_get_monotonic_time(), G_USEC_PER_SEC / a_second,
                             burst)) {
        admission = WP_SEARCH_TOO_OFTEN;
    } else {
        g_ptr_array_add(searches->waiting, task);
        pthread_cond_signal(&searches->thread.changed);
    }
    pthread_mutex_unlock(&searches->thread.mutex);
    return admission;
}
