#include "proxy/endpoints/search.h"

#include "proxy/endpoints/json.h"
#include "proxy/endpoints/results_page.h"
#include "proxy/http/params.h"
#include "proxy/http/reply.h"
#include "proxy/page/reader.h"
#include "proxy/page/searcher.h"
#include "proxy/router.h"
#include "site/search_thread.h"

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

static gboolean has_format(const Search *search, const char *format) {
    return g_strcmp0(wp_params_get(search->params, "format"), format) == 0;
}

static void answer(WpExchange *exchange) {
    const Search *search = exchange->state;
    if (search->is_running)
        return;
    if (search->task.error) {
        wp_loop_complain(exchange->loop, "a search failed: %s", search->task.error->message);
        wp_exchange_refuse(exchange, 503, OUT_OF_ORDER);
        return;
    }
    const WpQuery *query = &search->task.query;
    const WpResults *results = &search->task.results;
    if (!query->is_typing && query->first == 0)
        wp_searcher_report_search(exchange, query->words, results->total == 0 || results->missing);
    WpReply *reply =
        has_format(search, "json") ? wp_reply_new("application/json", WP_NO_STORE, wp_json_results(results))
        : has_format(search, "suggestions") ? wp_reply_new("application/x-suggestions+json", WP_NO_STORE,
                                                           wp_json_completions(query->words, results))
                                            : wp_results_page(exchange, search->params, query, results);
    wp_exchange_reply(exchange, 200, reply);
}

static gboolean is_set(const GPtrArray *params, const char *name) {
    return g_strcmp0(wp_params_get(params, name), "1") == 0;
}

static gboolean read_method(const char *name, WpSearchMethod *method) {
    g_auto(GStrv) names = g_strsplit(WP_SEARCH_METHOD_NAMES, "|", -1);
    for (guint i = 0; names[i]; i++)
        if (g_str_equal(name, names[i])) {
            *method = (WpSearchMethod)i;
            return TRUE;
        }
    return FALSE;
}

/* Refuses the exchange if a parameter makes no sense. */
static gboolean read_options(WpExchange *exchange, const GPtrArray *params, WpQuery *query) {
    const char *words = wp_params_get(params, "q");
    const char *start = wp_params_get(params, "start");
    const char *method = wp_params_get(params, "method");
    guint64 first = 0;
    if (words && strlen(words) > WP_QUERY_MAX_BYTES)
        wp_exchange_refuse(exchange, 414, "a query may have at most %d bytes; use fewer words",
                           WP_QUERY_MAX_BYTES);
    else if (start && *start && !g_ascii_string_to_unsigned(start, 10, 0, G_MAXUINT64, &first, NULL))
        wp_exchange_refuse(exchange, 400, "start is the number of results to pass over, as in start=10");
    else if (method && *method && !read_method(method, &query->method))
        wp_exchange_refuse(exchange, 400, "there is no such method; use one of " WP_SEARCH_METHOD_NAMES);
    query->words = words ? words : "";
    query->first = (guint)MIN(first, WP_MOST_RESULTS);
    query->is_typing = is_set(params, "typing");
    query->is_literal = is_set(params, "literal");
    return !exchange->reply;
}

static WpQuery with_context(WpQuery query, const WpExchange *exchange, const Search *search) {
    query.origin = search->origin;
    query.is_typing |= has_format(search, "suggestions");
    const char *clue;
    for (guint i = 0; i < WP_QUERY_CLUES && (clue = wp_params_nth(search->params, "page", i)); i++)
        query.clue_count += wp_exchange_page_url(exchange, clue, &query.clues[query.clue_count]);
    g_auto(WpUrl) from = {0};
    if (wp_exchange_page_url(exchange, wp_params_get(search->params, "from"), &from))
        query.scope_path = g_steal_pointer(&from.path);
    query.audience =
        wp_exchange_audience(exchange, wp_live_map_lock(wp_learner_map(exchange->proxy->learner)));
    wp_live_map_unlock(wp_learner_map(exchange->proxy->learner));
    return query;
}

void wp_search_endpoint(WpExchange *exchange, GPtrArray *params) {
    static const WpJob job = {.answer = answer, .free = let_go};
    WpQuery query = {0};
    if (!read_options(exchange, params, &query))
        return;
    if (!exchange->proxy->searches) {
        wp_exchange_refuse(exchange, 503, OUT_OF_ORDER);
        return;
    }
    Search *search = g_new0(Search, 1);
    search->exchange = exchange;
    search->params = g_ptr_array_ref(params);
    search->origin = exchange->is_own_origin ? NULL : g_strdup(exchange->origin);
    search->task = (WpSearchTask){.query = with_context(query, exchange, search),
                                  .client = wp_reader_client(exchange).address,
                                  .events = exchange->loop->events,
                                  .on_done = on_done};
    wp_exchange_assign(exchange, &job, search);
    WpSearchAdmission admission = wp_search_thread_submit(exchange->proxy->searches, &search->task);
    search->is_running = admission == WP_SEARCH_ACCEPTED;
    if (admission == WP_SEARCH_TOO_OFTEN)
        wp_exchange_refuse(exchange, 429,
                           "too many searches from this address (limits.searches); wait a moment");
    if (admission == WP_SEARCH_TOO_BUSY)
        wp_exchange_refuse(exchange, 503, "too many searches are waiting; try again in a moment");
    if (!search->is_running)
        wp_reply_add_header(exchange->reply, "Retry-After", "1");
}
