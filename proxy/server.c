#include "proxy/server.h"

#include <malloc.h>
#include <sys/resource.h>

#include "core/error.h"
#include "proxy/admin.h"
#include "proxy/endpoints/searches.h"
#include "proxy/loop/loop.h"
#include "store/sites.h"
#include "store/threads.h"

enum {
    LEARNER_STORE,
    PASSING_STORE,
    SEARCH_STORE,
    CRAWLER_STORE,
    STORE_COUNT
};

struct WpServer {
    WpProxy proxy;
    WpStore *stores[STORE_COUNT];
    const char *aliases[2];
    WpCrawlPlan crawl_plan;
    WpPassingPlan passing_plan;
    WpCrawler *crawler;
    pthread_t crawler_thread;
    GPtrArray *loops;
    guint running_loops; /* the first so many */
    struct MHD_Daemon *admin;
};

static gboolean parse_reverse_addresses(const WpSettings *settings, WpUrl *origin, WpUrl *site,
                                        GError **error) {
    if (!*settings->server.origin)
        return !*settings->server.site ||
               wp_refuse(
                   error,
                   "--site needs --origin, the server behind the proxy; for a forward proxy give neither");
    if (!*settings->server.site)
        return wp_refuse(error,
                         "--origin needs --site, the address that readers use: only what a stranger is "
                         "given there may be shown to others");
    if (!wp_url_parse_site(origin, settings->server.origin, error) ||
        !wp_url_parse_site(site, settings->server.site, error))
        return FALSE;
    if (!g_str_equal(origin->path, "/") && !g_str_equal(origin->path, site->path))
        return wp_refuse(
            error, "--origin has the path %s, but paths reach the origin unchanged; put the path in --site",
            origin->path);
    return TRUE;
}

gboolean wp_server_check_settings(const WpSettings *settings, GError **error) {
    WpListener listener;
    WpListener admin;
    g_auto(WpUrl) origin = {0};
    g_auto(WpUrl) site = {0};
    if (!wp_listener_parse(&listener, settings->server.listen, "--listen", error) ||
        !wp_listener_parse(&admin, settings->server.admin, "--admin", error) ||
        !parse_reverse_addresses(settings, &origin, &site, error))
        return FALSE;
    gboolean is_loopback = wp_address_is_loopback(&listener.address);
    if (!is_loopback && (settings->privacy.single_user || settings->is_trial))
        return wp_refuse(error,
                         "try and privacy.single_user show unlisted pages, so they listen on loopback only; "
                         "use --listen 127.0.0.1:PORT, or serve without that key");
    if (!is_loopback && !origin.origin && wp_networks_are_empty(settings->forward.allow_clients))
        return wp_refuse(error,
                         "a forward proxy on %s would be open to anyone; name its users' networks in "
                         "forward.allow_clients",
                         settings->server.listen);
    if (*settings->origin.ca_file && !g_file_test(settings->origin.ca_file, G_FILE_TEST_IS_REGULAR))
        return wp_refuse(error, "origin.ca_file %s is not a file; name a PEM file of certificates",
                         settings->origin.ca_file);
    return TRUE;
}

WpServer *wp_server_open(const WpSettings *settings, GError **error) {
    WpServer *server = g_new0(WpServer, 1);
    WpProxy *proxy = &server->proxy;
    *proxy = (WpProxy){.settings = settings, .listener.fd = -1, .admin.fd = -1};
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

static void prepare_process(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    /* Otherwise the heap shrinks and grows again with every burst of requests. */
    mallopt(M_TRIM_THRESHOLD, 16 * 1024 * 1024);
    mallopt(M_MMAP_THRESHOLD, 512 * 1024);
}

static gboolean open_stores(WpServer *server, GError **error) {
    WpProxy *proxy = &server->proxy;
    for (int i = 0; i < STORE_COUNT; i++) {
        server->stores[i] = wp_store_open(proxy->settings->store.db, WP_STORE_CREATE, error);
        if (!server->stores[i])
            return FALSE;
        wp_store_limit_pages(server->stores[i], proxy->settings->limits.pages);
    }
    if (!wp_proxy_is_reverse(proxy))
        return TRUE;
    proxy->site_folder = g_strndup(proxy->site.path, wp_path_folder_length(proxy->site.path));
    server->aliases[0] = proxy->origin.origin;
    return wp_store_declare_site(server->stores[LEARNER_STORE], &proxy->site, TRUE, &proxy->site_id, error);
}

static void *crawl(void *crawler) {
    wp_crawler_run_forever(crawler);
    return NULL;
}

static gboolean may_connect(const struct sockaddr *address, const void *proxy) {
    return wp_destination_refusal(proxy, address) == NULL;
}

static void start_readers(WpServer *server) {
    WpProxy *proxy = &server->proxy;
    const WpSettings *settings = proxy->settings;
    WpCrawlPlan *plan = &server->crawl_plan;
    *plan = wp_settings_crawl_plan(settings);
    if (wp_proxy_is_reverse(proxy) && settings->crawl.enabled) {
        plan->site = proxy->site_id;
        plan->home = &proxy->site;
        plan->aliases = server->aliases;
        plan->via = settings->crawl.via == WP_CRAWL_VIA_ORIGIN ? proxy->origin.origin : NULL;
        plan->remote_origin = !wp_origin_is_loopback(proxy->origin.origin);
        server->crawler = wp_crawler_new(&server->crawl_plan, server->stores[CRAWLER_STORE]);
        wp_thread_start(&server->crawler_thread, "crawler", crawl, server->crawler);
    }
    server->passing_plan = (WpPassingPlan){
        .site = proxy->site_id,
        .crawler = server->crawler,
        .aliases = server->aliases,
        .exclude = (const char *const *)settings->crawl.rounds.exclude,
        .ca_file = plan->ca_file,
        .reading = &settings->crawl.reading,
        .may_connect = may_connect,
        .may_connect_data = proxy,
    };
    proxy->passing = wp_passing_start(&server->passing_plan, server->stores[PASSING_STORE]);
}

gboolean wp_server_start(WpServer *server, GError **error) {
    WpProxy *proxy = &server->proxy;
    const WpSettings *settings = proxy->settings;
    if (!wp_server_check_settings(settings, error) ||
        !parse_reverse_addresses(settings, &proxy->origin, &proxy->site, error) ||
        !open_stores(server, error))
        return FALSE;
    prepare_process();
    guint threads = settings->server.threads ? settings->server.threads : g_get_num_processors();
    for (guint i = 0; i < threads; i++) {
        WpLoop *loop = wp_loop_new(proxy, server->loops, error);
        if (!loop)
            return FALSE;
        g_ptr_array_add(server->loops, loop);
    }
    proxy->templates = wp_templates_new(&settings->panel.wording);
    WpFollowPlan following = wp_settings_follow_plan(settings);
    proxy->learner = wp_learner_start(server->stores[LEARNER_STORE], &following);
    proxy->searches = wp_searches_start(server->stores[SEARCH_STORE], proxy->learner, settings);
    start_readers(server);
    for (; server->running_loops < threads; server->running_loops++)
        wp_loop_start(server->loops->pdata[server->running_loops]);
    server->admin = wp_admin_start(proxy);
    return server->admin || wp_fail(error, "cannot serve the admin address; raise the limit on open files");
}

static void stop_crawler(WpServer *server) {
    if (server->crawler_thread) {
        wp_crawler_stop(server->crawler);
        pthread_join(server->crawler_thread, NULL);
        server->crawler_thread = 0;
    }
}

void wp_server_drain(WpServer *server, guint seconds) {
    /* A load balancer must hear first, and the crawler must not take our refusals for the site's. */
    g_clear_pointer(&server->admin, MHD_stop_daemon);
    wp_listener_close(&server->proxy.admin);
    if (server->crawler)
        wp_crawler_stop(server->crawler);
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
    stop_crawler(server);
    g_clear_pointer(&proxy->searches, wp_searches_stop);
    g_ptr_array_unref(server->loops);
    g_clear_pointer(&proxy->passing, wp_passing_stop);
    g_clear_pointer(&server->crawler, wp_crawler_free);
    gboolean stored = !proxy->learner || wp_learner_stop(proxy->learner, error);
    for (int i = 0; i < STORE_COUNT; i++)
        g_clear_pointer(&server->stores[i], wp_store_close);
    g_clear_pointer(&proxy->templates, wp_templates_free);
    wp_listener_close(&proxy->listener);
    wp_url_clear(&proxy->origin);
    wp_url_clear(&proxy->site);
    g_free(proxy->site_folder);
    g_free(server);
    return stored;
}
