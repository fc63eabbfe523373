#include "proxy/endpoints/search.h"

#include "proxy/endpoints/json.h"
#include "proxy/endpoints/params.h"
#include "proxy/endpoints/searches.h"
#include "proxy/http/reply.h"
#include "proxy/page/panel.h"
#include "proxy/page/reader.h"
#include "proxy/router.h"

#define OUT_OF_ORDER "search is out of order for now; the server's log says why"

/* It belongs to the exchange and, while it runs, to the search thread too: whichever is last frees it. */
typedef struct {
    WpSearchTask task;
    WpExchange *exchange; /* NULL once the reader has left */
    GPtrArray *params;
    char *origin;
    gboolean is_running;
} Search;

static void let_go(void *state) {
    Search *search = state;
    search->exchange = NULL;
    search->task.is_abandoned = TRUE;
    if (search->is_running)
        return;
    wp_query_clear(&search->task.query);
    wp_results_clear(&search->task.results);
    g_clear_error(&search->task.error);
    g_ptr_array_unref(search->params);
    g_free(search->origin);
    g_free(search);
}

static void on_done(void *task) {
    Search *search = task;
    search->is_running = FALSE;
    if (search->exchange)
        wp_exchange_wake(search->exchange);
    else
        let_go(search);
}

static GString *render_page(const WpExchange *exchange, const Search *search) {
    const WpProxy *proxy = exchange->proxy;
    WpLinkView results[WP_LIST_LENGTH];
    for (guint i = 0; i < search->task.results.count; i++) {
        const WpResult *item = &search->task.results.items[i];
        results[i] = (WpLinkView){item->url, item->title.text, item->snippet.text};
    }
    g_autofree char *endpoints = wp_endpoints_url(exchange);
    g_autofree char *home =
        g_strconcat(exchange->origin, wp_proxy_is_reverse(proxy) ? proxy->site.path : "/", NULL);
    g_auto(WpUrl) from = {0};
    gboolean has_from = wp_exchange_page_url(exchange, wp_params_get(search->params, "from"), &from);
    g_autofree char *from_url =
        has_from ? g_strconcat(search->origin ? search->origin : from.origin, from.path, NULL) : NULL;
    GString *page = g_string_new("");
    wp_render_search(proxy->templates, page,
                     &(WpSearchView){
                         .endpoints = endpoints,
                         .home_url = exchange->is_own_origin ? NULL : home,
                         .query = search->task.query.words,
                         .from_url = from_url ? from_url : "",
                         .results = results,
                         .result_count = search->task.results.count,
                     });
    return page;
}

static void answer(WpExchange *exchange) {
    const Search *search = exchange->state;
    if (search->is_running)
        return;
    if (search->task.error) {
        wp_loop_complain(exchange->loop, "a search failed: %s", search->task.error->message);
        wp_exchange_refuse(exchange, 503, OUT_OF_ORDER);
    } else if (g_strcmp0(wp_params_get(search->params, "format"), "json") == 0) {
        wp_exchange_reply(
            exchange, 200,
            wp_reply_new("application/json", WP_NO_STORE, wp_json_results(&search->task.results)));
    } else {
        wp_exchange_reply(exchange, 200, wp_reply_page(render_page(exchange, search), FALSE));
    }
}

static WpQuery read_query(const WpExchange *exchange, const Search *search, const char *words) {
    WpQuery query = {.words = words, .origin = search->origin};
    const char *clue;
    for (guint i = 0; i < WP_QUERY_CLUES && (clue = wp_params_nth(search->params, "page", i)); i++)
        query.clue_count += wp_exchange_page_url(exchange, clue, &query.clues[query.clue_count]);
    g_auto(WpUrl) from = {0};
    if (wp_exchange_page_url(exchange, wp_params_get(search->params, "from"), &from))
        query.scope_path = g_steal_pointer(&from.path);
    query.audience = wp_exchange_audience(exchange, wp_learner_lock(exchange->proxy->learner));
    wp_learner_unlock(exchange->proxy->learner);
    return query;
}

void wp_search_endpoint(WpExchange *exchange, GPtrArray *params) {
    static const WpJob job = {.answer = answer, .free = let_go};
    const char *words = wp_params_get(params, "q");
    if (words && strlen(words) > WP_QUERY_MAX_BYTES) {
        wp_exchange_refuse(exchange, 414, "a query may have at most %d bytes; use fewer words",
                           WP_QUERY_MAX_BYTES);
        return;
    }
    if (!exchange->proxy->searches) {
        wp_exchange_refuse(exchange, 503, OUT_OF_ORDER);
        return;
    }
    Search *search = g_new0(Search, 1);
    search->exchange = exchange;
    search->params = g_ptr_array_ref(params);
    search->origin = exchange->is_own_origin ? NULL : g_strdup(exchange->origin);
    search->task = (WpSearchTask){.query = read_query(exchange, search, words ? words : ""),
                                  .client = wp_reader_client(exchange).address,
                                  .events = exchange->loop->events,
                                  .on_done = on_done};
    wp_exchange_assign(exchange, &job, search);
    WpSearchAdmission admission = wp_searches_submit(exchange->proxy->searches, &search->task);
    search->is_running = admission == WP_SEARCH_ACCEPTED;
    if (admission == WP_SEARCH_TOO_OFTEN)
        wp_exchange_refuse(exchange, 429,
                           "too many searches from this address (limits.searches); wait a moment");
    if (admission == WP_SEARCH_TOO_BUSY)
        wp_exchange_refuse(exchange, 503, "too many searches are waiting; try again in a moment");
    if (!search->is_running)
        MHD_add_response_header(exchange->reply, "Retry-After", "1");
}
