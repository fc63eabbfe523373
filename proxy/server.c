#include "proxy/server.h"

#include <sys/resource.h>

#include "core/error.h"
#include "proxy/admin/admin.h"
#include "proxy/background.h"
#include "proxy/loop/loop.h"
#include "proxy/vetting.h"
#include "proxy/watch/access_log.h"
#include "proxy/watch/outcomes.h"
#include "proxy/watch/signs.h"

struct WpServer {
    WpProxy proxy;
    WpBackground *background;
    gboolean waits_for_store;
    GPtrArray *loops;
    guint running_loops; /* the first so many */
    WpPassword *password;
    WpAdmin *admin;
};

WpServer *wp_server_open(const WpSettings *settings, GError **error) {
    WpServer *server = g_new0(WpServer, 1);
    WpProxy *proxy = &server->proxy;
    *proxy = (WpProxy){.settings = settings, .listener.fd = -1, .admin.fd = -1};
    proxy->meters = g_ptr_array_new();
    proxy->signs = wp_signs_new();
    proxy->outcomes = wp_outcomes_new();
    server->loops = g_ptr_array_new_with_free_func((GDestroyNotify)wp_loop_free);
    if (wp_listener_open(&proxy->listener, settings->server.listen, "--listen", error) &&
        wp_listener_open(&proxy->admin, settings->server.admin, "--admin", error))
        return server;
    wp_server_close(server, NULL);
    return NULL;
}

const WpProxy *wp_server_proxy(const WpServer *server) {
    return &server->proxy;
}

static void allow_more_files(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

/* A wrong file is the owner's mistake, and stops the start. A full disk must not take the site down. */
static gboolean start_background(WpServer *server, GError **error) {
    g_autoptr(GError) failure = NULL;
    server->background = wp_background_new(&server->proxy);
    if (wp_background_start(server->background, &failure))
        return TRUE;
    server->waits_for_store = g_error_matches(failure, WP_ERROR, WP_ERROR_STORE_TROUBLE);
    if (server->waits_for_store)
        g_warning("learning is paused, and pages are still served: %s", failure->message);
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    return server->waits_for_store;
}

gboolean wp_server_start(WpServer *server, GError **error) {
    WpProxy *proxy = &server->proxy;
    const WpSettings *settings = proxy->settings;
    if (!wp_vet_settings(settings, error) ||
        !wp_vet_addresses(settings, &proxy->origin, &proxy->site, error) ||
        !(proxy->tls = wp_tls_new(settings, error)))
        return FALSE;
    if (*settings->server.access_log &&
        !(proxy->access_log = wp_access_log_open(settings->server.access_log, error)))
        return FALSE;
    proxy->started = g_get_real_time() / 1000;
    if (wp_proxy_is_reverse(proxy))
        proxy->site_folder = g_strndup(proxy->site.path, wp_path_folder_length(proxy->site.path));
    proxy->templates = wp_templates_new(&settings->panel.wording);
    allow_more_files();
    guint threads = settings->server.threads ? settings->server.threads : g_get_num_processors();
    for (guint i = 0; i < threads; i++) {
        WpLoop *loop = wp_loop_new(proxy, server->loops, error);
        if (!loop)
            return FALSE;
        g_ptr_array_add(server->loops, loop);
        g_ptr_array_add(proxy->meters, &loop->meter);
    }
    if (!start_background(server, error))
        return FALSE;
    for (; server->running_loops < threads; server->running_loops++)
        wp_loop_start(server->loops->pdata[server->running_loops]);
    server->password = wp_password_new(settings);
    server->admin = wp_admin_start(proxy, server->password);
    return server->admin || wp_fail(error, "cannot serve the admin address; raise the limit on open files");
}

WpNewPassword wp_server_provide_password(WpServer *server) {
    return wp_password_provide(server->password);
}

void wp_server_tend(WpServer *server) {
    if (server->waits_for_store)
        server->waits_for_store = !wp_background_start(server->background, NULL);
}

void wp_server_reload(WpServer *server) {
    g_autoptr(GError) error = NULL;
    if (server->proxy.access_log)
        wp_access_log_reopen(server->proxy.access_log);
    if (!wp_tls_reload(server->proxy.tls, &error))
        g_warning("the old certificate stays: %s", error->message);
    else if (*server->proxy.settings->tls.certificate)
        g_message("the certificate is reloaded");
}

void wp_server_drain(WpServer *server, guint seconds) {
    /* A load balancer must hear first, and the crawler must not take our refusals for the site's. */
    g_clear_pointer(&server->admin, wp_admin_stop);
    wp_listener_close(&server->proxy.admin);
    if (server->background)
        wp_background_stop_crawling(server->background);
    for (guint i = 0; i < server->running_loops; i++)
        wp_loop_drain(server->loops->pdata[i], seconds);
}

gboolean wp_server_wait(WpServer *server, gint64 milliseconds) {
    while (server->running_loops > 0 &&
           wp_loop_join(server->loops->pdata[server->running_loops - 1], milliseconds))
        server->running_loops--;
    return server->running_loops == 0;
}

gboolean wp_server_close(WpServer *server, GError **error) {
    WpProxy *proxy = &server->proxy;
    wp_server_drain(server, 0);
    while (!wp_server_wait(server, 1000))
        continue;
    g_clear_pointer(&server->password, wp_password_free);
    gboolean stored = !server->background || wp_background_free(server->background, error);
    g_ptr_array_unref(server->loops);
    g_ptr_array_unref(proxy->meters);
    wp_signs_free(proxy->signs);
    wp_outcomes_free(proxy->outcomes);
    g_clear_pointer(&proxy->access_log, wp_access_log_close);
    g_clear_pointer(&proxy->templates, wp_templates_free);
    g_clear_pointer(&proxy->tls, wp_tls_free);
    wp_listener_close(&proxy->listener);
    wp_url_clear(&proxy->origin);
    wp_url_clear(&proxy->site);
    g_free(proxy->site_folder);
    g_free(server);
    return stored;
}
