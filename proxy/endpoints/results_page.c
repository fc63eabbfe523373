#include "proxy/endpoints/results_page.h"

#include "proxy/http/params.h"
#include "proxy/http/reply.h"
#include "proxy/page/panel.h"
#include "proxy/router.h"

static const char *address_of(const WpQuery *query, const WpUrl *url, GStringChunk *texts) {
    g_autofree char *address = g_strconcat(query->origin ? query->origin : url->origin, url->path, NULL);
    return g_string_chunk_insert(texts, address);
}

/* A hidden clue is shown as an unknown one is, by the address that the reader gave. */
static void describe_clues(const WpExchange *exchange, const WpQuery *query, WpClueView *clues,
                           GStringChunk *texts) {
    const WpMap *map = wp_live_map_lock(wp_learner_map(exchange->proxy->learner));
    for (guint i = 0; i < query->clue_count; i++) {
        const WpPage *page = wp_map_find(map, &query->clues[i]);
        clues[i].url = address_of(query, &query->clues[i], texts);
        clues[i].title =
            wp_may_show(page, &query->audience) ? g_string_chunk_insert(texts, wp_page_label(page)) : NULL;
    }
    wp_live_map_unlock(wp_learner_map(exchange->proxy->learner));
}

WpReply *wp_results_page(const WpExchange *exchange, const GPtrArray *params, const WpQuery *query,
                         const WpResults *results) {
    const WpProxy *proxy = exchange->proxy;
    GStringChunk *texts = g_string_chunk_new(512);
    WpClueView clues[WP_QUERY_CLUES];
    describe_clues(exchange, query, clues, texts);
    g_autofree char *endpoints = wp_endpoints_url(exchange);
    g_autofree char *home =
        g_strconcat(exchange->origin, wp_proxy_is_reverse(proxy) ? proxy->site.path : "/", NULL);
    g_auto(WpUrl) from = {0};
    gboolean has_from = wp_exchange_page_url(exchange, wp_params_get(params, "from"), &from);
    GString *page = g_string_new("");
    wp_render_search(wp_templates_results(proxy->templates), page,
                     &(WpSearchView){
                         .endpoints = endpoints,
                         .home_url = exchange->is_own_origin ? NULL : home,
                         .start_url = exchange->is_own_origin && proxy->settings->browsing.hosts ? "/" : NULL,
                         .query = query->words,
                         .from_url = has_from ? address_of(query, &from, texts) : "",
                         .method = wp_params_get(params, "method"),
                         .clues = clues,
                         .clue_count = query->clue_count,
                         .first = query->first,
                         .is_literal = query->is_literal,
                         .results = results,
                     });
    g_string_chunk_free(texts);
    return wp_reply_page(page, FALSE);
}

void wp_opensearch_endpoint(WpExchange *exchange) {
    g_autofree char *endpoints = wp_endpoints_url(exchange);
    GString *description = g_string_new("");
    wp_render_opensearch(wp_templates_results(exchange->proxy->templates), description, endpoints);
    wp_exchange_reply(exchange, 200,
                      wp_reply_new("application/opensearchdescription+xml", "no-cache", description));
}
