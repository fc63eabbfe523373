#include "proxy/page/searcher.h"

#include "proxy/http/params.h"
#include "proxy/page/purpose.h"
#include "proxy/page/reader.h"
#include "proxy/router.h"
#include "site/search.h"

#define RESULTS_PAGE WP_ENDPOINT_FOLDER "search?"

static void report(const WpExchange *exchange, const char *query, gboolean found_nothing, const WpUrl *page) {
    const WpProxy *proxy = exchange->proxy;
    if (!query || !*query || strlen(query) > WP_QUERY_MAX_BYTES)
        return;
    const char *origin = wp_proxy_is_reverse(proxy) ? proxy->site.origin : exchange->origin;
    WpAction action = {.page = {g_strdup(page->origin), g_strdup(page->path), NULL},
                       .search = g_new(WpSearchAction, 1)};
    *action.search = (WpSearchAction){
        .query = g_strdup(query),
        .home = exchange->is_own_origin
                    ? (WpUrl){0}
                    : (WpUrl){g_strdup(origin), g_strdup(wp_proxy_is_reverse(proxy) ? proxy->site.path : "/"),
                              NULL},
        .clearance =
            wp_exchange_audience(exchange, wp_live_map_lock(wp_learner_map(proxy->learner))).clearance,
        .found_nothing = found_nothing,
    };
    wp_live_map_unlock(wp_learner_map(proxy->learner));
    wp_reader_report(exchange, &action);
}

static gboolean comes_from_elsewhere(const WpRequest *request) {
    const char *relation = wp_request_header(request, "Sec-Fetch-Site");
    return wp_value_is(relation, "cross-site") || wp_value_is(relation, "same-site");
}

void wp_searcher_report_search(const WpExchange *exchange, const char *query, gboolean found_nothing) {
    const WpRequest *request = &exchange->request;
    /* Another site may link to a search, but not run one behind its visitors' backs. */
    if (comes_from_elsewhere(request) &&
        !wp_value_is(wp_request_header(request, "Sec-Fetch-Dest"), "document"))
        return;
    if (wp_request_method_is(request, "GET") && !wp_request_is_speculative(request) &&
        wp_reader_is_counted(exchange))
        report(exchange, query, found_nothing, &(WpUrl){0});
}

void wp_searcher_report_choice(const WpExchange *exchange, const char *query, const WpUrl *page) {
    report(exchange, query, FALSE, page);
}

void wp_searcher_report_arrival(const WpExchange *exchange, const WpUrl *page) {
    const char *referrer = wp_request_header(&exchange->request, "Referer");
    const char *own_part = referrer ? strstr(referrer, RESULTS_PAGE) : NULL;
    if (!own_part || comes_from_elsewhere(&exchange->request))
        return;
    /* Without its query, which may be longer than a page's address is allowed to be. */
    g_autofree char *folder = g_strndup(referrer, (gsize)(own_part - referrer));
    g_auto(WpUrl) site = {0};
    if (!wp_exchange_page_url(exchange, folder, &site) ||
        !g_str_equal(site.path, wp_exchange_site_folder(exchange)))
        return;
    g_autoptr(GPtrArray) params = wp_params_parse(own_part + strlen(RESULTS_PAGE), -1);
    report(exchange, wp_params_get(params, "q"), FALSE, page);
}
