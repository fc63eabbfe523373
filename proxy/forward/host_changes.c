#include "proxy/forward/host_changes.h"

#include "core/error.h"
#include "ingest/threads.h"
#include "proxy/forward/browse.h"
#include "site/hosts.h"
#include "store/pages/forgetting.h"

#define MOST_WAITING 64
#define LEARNER_TIMEOUT (30 * G_TIME_SPAN_SECOND)
#define LEARNER_POLL (20 * G_TIME_SPAN_MILLISECOND)

struct WpHostChanges {
    pthread_t thread;
    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    GQueue waiting;
    gboolean is_stopping;
};

/* The round that runs now may have begun before the last view or change, so this waits for the next too. */
static gboolean await_learner(WpLearner *learner, GError **error) {
    guint64 goal = wp_learner_health(learner).rounds + 2;
    gint64 until = g_get_monotonic_time() + LEARNER_TIMEOUT;
    while (wp_learner_health(learner).rounds < goal) {
        if (g_get_monotonic_time() > until)
            return wp_fail(error, "the store is busy or failing; see wornpath's log, and try again");
        g_usleep(LEARNER_POLL);
    }
    return TRUE;
}

static GArray *sites_of(WpLearner *learner, const char *host) {
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(WpSiteId));
    const WpMap *map = wp_live_map_lock(wp_learner_map(learner));
    for (WpSiteId id = 1; id < map->sites->len; id++) {
        const WpMapSite *site = wp_map_site(map, id);
        g_autofree char *its_host = site ? wp_host_of(site->origin) : NULL;
        if (g_strcmp0(its_host, host) == 0)
            g_array_append_val(sites, id);
    }
    wp_live_map_unlock(wp_learner_map(learner));
    return sites;
}

static void stop_reading(const WpHostChange *change) {
    WpInspector *inspector = change->site->services->inspector;
    if (!inspector)
        return;
    g_autofree char *rooted = g_strconcat(change->host, ".", NULL); /* the same host, to wp_host_of */
    wp_inspector_drop_host(inspector, change->host);
    wp_inspector_drop_host(inspector, rooted);
}

/* Views that are still queued would bring their pages back, so they are stored first. */
static gboolean forget(const WpHostChange *change, GError **error) {
    WpLearner *learner = change->site->services->learner;
    stop_reading(change);
    if (!await_learner(learner, error))
        return FALSE;
    g_autoptr(GArray) sites = sites_of(learner, change->host);
    g_autoptr(WpStore) store = wp_store_open(change->site->settings->store.db, WP_STORE_EXISTING, error);
    guint pages = 0;
    for (guint i = 0; store && i < sites->len; i++)
        if (!wp_store_forget(store, g_array_index(sites, WpSiteId, i), "/", FALSE, &pages, error))
            return FALSE;
    return store && await_learner(learner, error);
}

static void carry_out(WpHostChange *change) {
    WpHosts *hosts = change->site->settings->browsing.hosts;
    if (change->action == WP_HOST_FORGET) {
        wp_hosts_pause(hosts, change->host);
        forget(change, &change->error);
        wp_hosts_pause(hosts, NULL);
        return;
    }
    gboolean leaves = change->action == WP_HOST_LEAVE_ALONE;
    if (!wp_hosts_leave_alone(hosts, change->host, leaves, &change->error))
        return;
    wp_browsing_reconnect(change->loop, change->host, leaves);
    if (leaves)
        stop_reading(change);
}

static void *run(void *data) {
    WpHostChanges *changes = data;
    for (;;) {
        pthread_mutex_lock(&changes->mutex);
        while (changes->waiting.length == 0 && !changes->is_stopping)
            pthread_cond_wait(&changes->changed, &changes->mutex);
        WpHostChange *change = g_queue_pop_head(&changes->waiting);
        pthread_mutex_unlock(&changes->mutex);
        if (!change)
            return NULL;
        carry_out(change);
        wp_poller_post(change->loop->poller, change->on_done, change);
    }
}

WpHostChanges *wp_host_changes_start(void) {
    WpHostChanges *changes = g_new0(WpHostChanges, 1);
    pthread_mutex_init(&changes->mutex, NULL);
    pthread_cond_init(&changes->changed, NULL);
    wp_thread_start(&changes->thread, "hosts", run, changes);
    return changes;
}

void wp_host_changes_stop(WpHostChanges *changes) {
    pthread_mutex_lock(&changes->mutex);
    changes->is_stopping = TRUE;
    pthread_cond_signal(&changes->changed);
    pthread_mutex_unlock(&changes->mutex);
    pthread_join(changes->thread, NULL);
    pthread_cond_destroy(&changes->changed);
    pthread_mutex_destroy(&changes->mutex);
    g_free(changes);
}

gboolean wp_host_changes_submit(WpHostChanges *changes, WpHostChange *change) {
    pthread_mutex_lock(&changes->mutex);
    gboolean fits = changes->waiting.length < MOST_WAITING;
    if (fits)
        g_queue_push_tail(&changes->waiting, change);
    pthread_cond_signal(&changes->changed);
    pthread_mutex_unlock(&changes->mutex);
    return fits;
}
