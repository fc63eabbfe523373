#include "proxy/server.h"

#include <sys/resource.h>

#include "admin/admin.h"
#include "core/error.h"
#include "proxy/loop/loop.h"
#include "proxy/outsiders.h"
#include "proxy/reload/generation.h"
#include "proxy/reload/intake.h"
#include "proxy/watch/access_log.h"
#include "proxy/watch/outcomes.h"
#include "proxy/watch/signs.h"

#define RELOADING_TEND_MS 20
#define IDLE_TEND_MS 1000
#define STORE_RETRY (900 * G_TIME_SPAN_MILLISECOND)

struct WpServer {
    WpProxy lasting;        /* only the parts that no reload replaces */
    GPtrArray *generations; /* the next two, and earlier ones that are still needed; oldest first */
    WpGeneration *current;
    WpGeneration *coming; /* NULL unless a reload waits for its map */
    GString *changes;     /* the keys that it changes */
    gint64 next_store_try;
    gboolean has_told_of_wait;

    GPtrArray *loops;
    guint running_loops; /* the first so many */
    pthread_barrier_t pause;
    WpPassword *password;
    WpAdmin *admin;
};

WpServer *wp_server_open(const WpSettings *settings, GError **error) {
    WpServer *server = g_new0(WpServer, 1);
    server->lasting = (WpProxy){.intake = wp_intake_new(),
                                .started = g_get_real_time() / 1000,
                                .meters = g_ptr_array_new(),
                                .signs = wp_signs_new(),
                                .outcomes = wp_outcomes_new(),
                                .outsiders = wp_outsiders_new()};
    server->generations = g_ptr_array_new_with_free_func((GDestroyNotify)wp_generation_free);
    server->changes = g_string_new("");
    server->loops = g_ptr_array_new_with_free_func((GDestroyNotify)wp_loop_free);
    server->current = wp_generation_new(&server->lasting, settings);
    gboolean listens = wp_generation_listen(server->current, server->generations, error);
    g_ptr_array_add(server->generations, server->current);
    if (listens)
        return server;
    wp_server_close(server, NULL);
    return NULL;
}

const WpProxy *wp_server_proxy(const WpServer *server) {
    return &server->current->proxy;
}

const WpSettings *wp_server_latest_settings(const WpServer *server) {
    return (server->coming ? server->coming : server->current)->proxy.settings;
}

static void allow_more_files(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

/* A wrong file is the owner's mistake, and stops the start. A full disk must not take the site down. */
static gboolean open_first_store(WpGeneration *generation, GError **error) {
    g_autoptr(GError) failure = NULL;
    if (wp_generation_open_store(generation, &failure))
        return TRUE;
    gboolean may_recover = g_error_matches(failure, WP_ERROR, WP_ERROR_STORE_TROUBLE);
    if (may_recover)
        g_warning("learning is paused, and pages are still served: %s", failure->message);
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    return may_recover;
}

gboolean wp_server_start(WpServer *server, GError **error) {
    WpGeneration *first = server->current;
    const WpSettings *settings = first->proxy.settings;
    if (!wp_generation_prepare(first, error))
        return FALSE;
    wp_intake_lead_to(server->lasting.intake, first->proxy.learner);
    allow_more_files();
    guint threads = settings->server.threads ? settings->server.threads : g_get_num_processors();
    for (guint i = 0; i < threads; i++) {
        WpLoop *loop = wp_loop_new(&first->for_loops, server->loops, error);
        if (!loop)
            return FALSE;
        g_ptr_array_add(server->loops, loop);
        g_ptr_array_add(server->lasting.meters, &loop->meter);
    }
    if (!open_first_store(first, error))
        return FALSE;
    for (; server->running_loops < threads; server->running_loops++)
        wp_loop_start(server->loops->pdata[server->running_loops]);
    server->password = wp_password_new(settings);
    pthread_barrier_init(&server->pause, NULL, threads + 1);
    server->admin = wp_admin_start(&first->proxy, server->password);
    return server->admin || wp_fail(error, "cannot serve the admin address; raise the limit on open files");
}

WpNewPassword wp_server_provide_password(WpServer *server) {
    return wp_password_provide(server->password);
}

static void renew_trust(WpTrust *trust) {
    g_autoptr(GError) error = NULL;
    if (!wp_trust_renew(trust, &error))
        g_warning("the old authorities stay: %s", error->message);
}

void wp_server_reopen_files(WpServer *server) {
    renew_trust(server->current->proxy.trust);
    for (guint i = 0; i < server->generations->len; i++) {
        const WpProxy *proxy = &((WpGeneration *)server->generations->pdata[i])->proxy;
        if (proxy->access_log)
            wp_access_log_reopen(proxy->access_log);
    }
    if (server->coming)
        wp_tls_reload(server->coming->proxy.tls, NULL);
    g_autoptr(GError) error = NULL;
    if (!wp_tls_reload(server->current->proxy.tls, &error))
        g_warning("the old certificate stays: %s", error->message);
    else if (*server->current->proxy.settings->tls.certificate)
        g_message("the certificate is reloaded");
}

/* Until the next call, this thread may touch what is the loops' own. */
static void pause_loops(WpServer *server) {
    for (guint i = 0; i < server->loops->len; i++)
        wp_loop_pause(server->loops->pdata[i], &server->pause);
    pthread_barrier_wait(&server->pause);
}

static void resume_loops(WpServer *server) {
    pthread_barrier_wait(&server->pause);
}

static gboolean equip_loops(WpServer *server, const WpSettings *settings, GError **error) {
    gboolean ok = TRUE;
    pause_loops(server);
    for (guint i = 0; ok && i < server->loops->len; i++)
        ok = wp_loop_equip(server->loops->pdata[i], settings, error);
    resume_loops(server);
    return ok;
}

gboolean wp_server_reload(WpServer *server, WpSettings *settings, GDestroyNotify free_settings,
                          const char *changes, GError **error) {
    WpGeneration *fresh = wp_generation_new(&server->lasting, settings);
    fresh->free_settings = free_settings;
    if (!wp_generation_listen(fresh, server->generations, error) || !wp_generation_prepare(fresh, error) ||
        !equip_loops(server, settings, error)) {
        wp_generation_retire(fresh, NULL);
        wp_generation_free(fresh);
        return FALSE;
    }
    if (server->coming) {
        wp_generation_retire(server->coming, NULL); /* it was given no views */
        g_ptr_array_remove(server->generations, server->coming);
    }
    g_ptr_array_add(server->generations, fresh);
    server->coming = fresh;
    g_string_append_printf(server->changes, "%s%s", server->changes->len ? ", then " : "", changes);
    server->next_store_try = 0;
    server->has_told_of_wait = FALSE;
    return TRUE;
}

/* The current learner has views that only it can store, so it gets its store first. */
static void open_stores(WpServer *server) {
    g_autoptr(GError) error = NULL;
    if (!server->current->has_store)
        wp_generation_open_store(server->current, &error);
    if (!error && server->coming && !server->coming->has_store) {
        wp_background_stop_crawling(server->current->background);
        wp_generation_open_store(server->coming, &error);
    }
    if (error && server->coming && !server->has_told_of_wait)
        g_warning("the old settings stay until the store opens: %s", error->message);
    server->has_told_of_wait |= error != NULL;
    server->next_store_try = g_get_monotonic_time() + STORE_RETRY;
}

/* All the loops change at one moment, so no request follows one under the new settings with the old. */
static void switch_over(WpServer *server) {
    WpGeneration *old = server->current;
    WpGeneration *fresh = server->current = g_steal_pointer(&server->coming);
    pause_loops(server);
    wp_intake_lead_to(server->lasting.intake, fresh->proxy.learner);
    for (guint i = 0; i < server->loops->len; i++)
        wp_loop_begin_shift(server->loops->pdata[i], &fresh->for_loops);
    for (guint i = 0; i < server->generations->len; i++)
        wp_generation_borrow(server->generations->pdata[i], fresh);
    resume_loops(server);
    if (!wp_admin_switch(server->admin, &fresh->proxy))
        g_warning("cannot serve the new admin address; raise the limit on open files, and restart");
    wp_generation_stop_listening(old);
    g_message("the settings are reloaded, with new values for %s", server->changes->str);
    g_string_truncate(server->changes, 0);
}

static void clear_away(WpServer *server) {
    for (guint i = 0; server->generations->pdata[i] != server->current;) {
        WpGeneration *old = server->generations->pdata[i];
        g_autoptr(GError) error = NULL;
        if (old->background && !wp_intake_needs(server->lasting.intake, old->proxy.learner) &&
            !wp_generation_retire(old, &error))
            g_warning("%s", error->message);
        if (!old->background && old->for_loops.shifts == 0)
            g_ptr_array_remove_index(server->generations, i);
        else
            i++;
    }
}

guint wp_server_tend(WpServer *server) {
    if (wp_trust_is_stale(server->current->proxy.trust))
        renew_trust(server->current->proxy.trust);
    if (g_get_monotonic_time() >= server->next_store_try)
        open_stores(server);
    if (server->coming && wp_generation_has_map(server->coming))
        switch_over(server);
    gboolean is_settled = wp_intake_settle(server->lasting.intake);
    clear_away(server);
    return server->coming || !is_settled ? RELOADING_TEND_MS : IDLE_TEND_MS;
}

void wp_server_drain(WpServer *server, guint seconds) {
    /* A load balancer must hear first, and the crawler must not take our refusals for the site's. */
    g_clear_pointer(&server->admin, wp_admin_stop);
    wp_listener_close(&server->current->proxy.admin);
    if (server->coming)
        wp_generation_stop_listening(server->coming);
    for (guint i = 0; i < server->generations->len; i++) {
        WpGeneration *generation = server->generations->pdata[i];
        if (generation->background)
            wp_background_stop_crawling(generation->background);
    }
    for (guint i = 0; i < server->running_loops; i++)
        wp_loop_drain(server->loops->pdata[i], seconds);
}

gboolean wp_server_wait(WpServer *server, gint64 milliseconds) {
    while (server->running_loops > 0 &&
           wp_loop_join(server->loops->pdata[server->running_loops - 1], milliseconds))
        server->running_loops--;
    return server->running_loops == 0;
}

/* Oldest first, which is the order of their views. */
static gboolean retire_all(WpServer *server, GError **error) {
    gboolean stored = TRUE;
    for (guint i = 0; i < server->generations->len; i++) {
        if (server->generations->pdata[i] == server->current)
            wp_intake_free(server->lasting.intake);
        stored &= wp_generation_retire(server->generations->pdata[i], stored ? error : NULL);
    }
    return stored;
}

gboolean wp_server_close(WpServer *server, GError **error) {
    wp_server_drain(server, 0);
    while (!wp_server_wait(server, 1000))
        continue;
    if (server->password) {
        wp_password_free(server->password);
        pthread_barrier_destroy(&server->pause);
    }
    gboolean stored = retire_all(server, error);
    g_ptr_array_unref(server->loops);
    g_ptr_array_unref(server->generations);
    g_string_free(server->changes, TRUE);
    g_ptr_array_unref(server->lasting.meters);
    wp_signs_free(server->lasting.signs);
    wp_outcomes_free(server->lasting.outcomes);
    wp_outsiders_free(server->lasting.outsiders);
    g_free(server);
    return stored;
}
