#include "proxy/background.h"

#include "ingest/threads.h"
#include "proxy/browsing/hosts.h"
#include "proxy/loop/upstream.h"
#include "proxy/outsiders.h"
#include "site/search_thread.h"
#include "site/study_thread.h"
#include "store/pages/declaring.h"
#include "store/pages/sites.h"

enum {
    LEARNER_STORE,
    PASSING_STORE,
    SEARCH_STORE,
    STUDENT_STORE,
    CRAWLER_STORE, /* a forward proxy's */
    STORE_COUNT
};

struct WpBackground {
    WpProxy *proxy;
    WpStore *stores[STORE_COUNT];
    WpSiteId site;
    const char *aliases[2];
    WpCrawlPlan crawl_plan;
    WpInspectorPlan passing_plan;
    WpForwardCrawlPlan forward_plan;
    WpForwardCrawler *forward_crawler;
    WpCrawlers *crawlers;
    WpStudyThread *student;
};

WpBackground *wp_background_new(WpProxy *proxy) {
    WpBackground *background = g_new0(WpBackground, 1);
    background->proxy = proxy;
    background->aliases[0] = proxy->origin.origin;
    WpFollowPlan following = wp_settings_follow_plan(proxy->settings);
    proxy->learner =
        wp_learner_new(proxy->settings->store.db, &following, proxy->settings->privacy.retention);
    return background;
}

static gboolean open_stores(WpBackground *background, GError **error) {
    const WpProxy *proxy = background->proxy;
    for (WpStore **store = background->stores; store < background->stores + STORE_COUNT; store++) {
        if (store == &background->stores[CRAWLER_STORE] && wp_proxy_is_reverse(proxy))
            continue;
        if (!*store && !(*store = wp_store_open(proxy->settings->store.db, WP_STORE_CREATE, error)))
            return FALSE;
        if (store != &background->stores[SEARCH_STORE])
            wp_store_keep_small_cache(*store);
        wp_store_limit_pages(*store, proxy->settings->limits.pages);
    }
    WpStore *store = background->stores[LEARNER_STORE];
    const WpServedSite served = {wp_proxy_is_reverse(proxy) ? &proxy->site : NULL, proxy->origin.origin,
                                 proxy->settings->is_trial, proxy->started};
    if (!wp_store_serve_site(store, &served, &background->site, error))
        return FALSE;
    if (!wp_proxy_is_reverse(proxy))
        return TRUE;
    /* Where the site's address is our own socket, nothing stands in front that the origin would not show. */
    g_autofree char *own = wp_listener_origin(&proxy->listener, g_uri_peek_scheme(proxy->site.origin));
    gboolean is_direct =
        proxy->settings->crawl.via == WP_CRAWL_VIA_ORIGIN || g_str_equal(own, proxy->site.origin);
    const char *vantage = is_direct ? "" : proxy->site.origin;
    return !proxy->settings->crawl.enabled || wp_store_set_vantage(store, background->site, vantage, error);
}

static WpCrawlRole crawl_role(void *learner) {
    WpRole role = wp_learner_role(learner);
    if (!role.crawls)
        return role.replicas ? WP_CRAWL_ELSEWHERE : WP_CRAWL_UNDECIDED;
    return role.replicas > 1 ? WP_CRAWL_FOR_ALL : WP_CRAWL_ALONE;
}

static void note_crawl_progress(G_GNUC_UNUSED const WpCrawlCounts *counts, void *outsiders) {
    wp_outsiders_stop_awaiting_crawler(outsiders);
}

static gboolean start_crawler(WpBackground *background, GError **error) {
    const WpProxy *proxy = background->proxy;
    WpCrawlPlan *plan = &background->crawl_plan;
    plan->site = background->site;
    plan->home = &proxy->site;
    plan->aliases = background->aliases;
    plan->via = proxy->settings->crawl.via == WP_CRAWL_VIA_ORIGIN ? proxy->origin.origin : NULL;
    plan->remote_origin = !wp_origin_is_loopback(proxy->origin.origin);
    plan->live_map = wp_learner_map(proxy->learner);
    plan->on_progress = note_crawl_progress;
    plan->progress_data = proxy->outsiders;
    plan->role = crawl_role;
    plan->role_data = proxy->learner;
    background->crawlers =
        wp_crawlers_start(plan, 1, proxy->settings->store.db, proxy->settings->limits.pages, error);
    return background->crawlers != NULL;
}

static void start_forward_crawler(WpBackground *background) {
    const WpProxy *proxy = background->proxy;
    const WpCrawlPlan *plan = &background->crawl_plan;
    background->forward_plan =
        (WpForwardCrawlPlan){wp_learner_map(proxy->learner), plan->settings, plan->reading, plan->fetching};
    background->forward_crawler =
        wp_forward_crawler_start(&background->forward_plan, background->stores[CRAWLER_STORE]);
}

static gboolean may_connect(const struct sockaddr *address, const char *origin, const void *data) {
    const WpProxy *proxy = data;
    WpHosts *hosts = proxy->settings->browsing.hosts;
    WpAddress host = wp_address_from_socket(address);
    return !wp_destination_refusal(proxy, address) && (!hosts || wp_hosts_may_crawl(hosts, origin, &host));
}

static const WpRankSettings *rank_settings(G_GNUC_UNUSED const WpMap *map, G_GNUC_UNUSED WpSiteId site,
                                           void *proxy) {
    return &((const WpProxy *)proxy)->settings->rank;
}

gboolean wp_background_start(WpBackground *background, GError **error) {
    WpProxy *proxy = background->proxy;
    const WpSettings *settings = proxy->settings;
    if (proxy->passing)
        return TRUE;
    if (!open_stores(background, error))
        return FALSE;
    background->crawl_plan = wp_settings_crawl_plan(settings);
    background->crawl_plan.fetching =
        (WpFetchPlan){.trust = proxy->trust, .may_connect = may_connect, .may_connect_data = proxy};
    if (settings->crawl.enabled && wp_proxy_is_reverse(proxy) && !start_crawler(background, error))
        return FALSE;
    g_autofree char *address = wp_listener_origin(&proxy->listener, "http");
    g_autofree char *name = g_strconcat(g_get_host_name(), " ", address, NULL);
    const WpReplica self = {name, proxy->started, settings->crawl.enabled ? background->site : 0};
    wp_learner_start(proxy->learner, background->stores[LEARNER_STORE], &self);
    proxy->searches = wp_search_thread_start(background->stores[SEARCH_STORE], proxy->learner, settings);
    background->student =
        wp_study_thread_start(background->stores[STUDENT_STORE], proxy->learner, rank_settings, proxy);
    if (settings->crawl.enabled && !wp_proxy_is_reverse(proxy))
        start_forward_crawler(background);
    proxy->crawler = background->crawlers ? wp_crawlers_get(background->crawlers, 0) : NULL;
    background->passing_plan = (WpInspectorPlan){
        .site = background->site,
        .live_map = wp_learner_map(proxy->learner),
        .home = wp_proxy_is_reverse(proxy) ? &proxy->site : NULL,
        .crawler = proxy->crawler,
        .forward_crawler = background->forward_crawler,
        .aliases = background->aliases,
        .exclude = (const char *const *)settings->crawl.rounds.exclude,
        .refresh = settings->crawl.rounds.refresh,
        .address_rules = settings->rules.address_rules,
        .reading = &settings->crawl.reading,
        .fetching = background->crawl_plan.fetching,
    };
    proxy->passing = wp_inspector_start(&background->passing_plan, 1, background->stores[PASSING_STORE]);
    return TRUE;
}

void wp_background_stop_crawling(WpBackground *background) {
    if (background->crawlers)
        wp_crawlers_stop(background->crawlers);
    if (background->forward_crawler)
        wp_forward_crawler_stop(background->forward_crawler);
}

gboolean wp_background_free(WpBackground *background, GError **error) {
    WpProxy *proxy = background->proxy;
    wp_background_stop_crawling(background);
    g_clear_pointer(&background->student, wp_study_thread_stop);
    if (proxy->passing) {
        wp_search_thread_stop(proxy->searches);
        wp_inspector_stop(proxy->passing);
    }
    g_clear_pointer(&background->forward_crawler, wp_forward_crawler_free);
    proxy->crawler = NULL;
    g_clear_pointer(&background->crawlers, wp_crawlers_free);
    gboolean stored = wp_learner_stop(proxy->learner, error);
    for (int i = 0; i < STORE_COUNT; i++)
        g_clear_pointer(&background->stores[i], wp_store_close);
    g_free(background);
    return stored;
}
