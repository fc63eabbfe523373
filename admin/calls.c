#include "admin/calls.h"

#include "admin/api/routes.h"
#include "admin/csv.h"
#include "core/error.h"
#include "ingest/threads.h"
#include "proxy/http/params.h"
#include "proxy/http/reply.h"

static int append_piece(const char *piece, size_t length, void *text) {
    g_string_append_len(text, piece, (gssize)length);
    return 0;
}

static WpAdminReply json_reply(guint status, const json_t *value) {
    GString *text = g_string_new("");
    json_dump_callback(value, append_piece, text, JSON_COMPACT | JSON_REAL_PRECISION(10));
    return (WpAdminReply){status,
                          wp_reply_new("application/json", WP_NO_STORE, g_string_append_c(text, '\n'))};
}

WpAdminReply wp_calls_failure(guint status, const char *message) {
    g_autofree char *text = g_utf8_make_valid(message, -1);
    json_auto_t *failure = json_pack("{ss}", "error", text);
    return json_reply(status, failure);
}

static WpAdminReply no_route(const char *name) {
    const WpApiRoute *other = wp_api_find_route(NULL, name);
    if (!other)
        return wp_calls_failure(404, "there is no such call; docs/api.md lists them");
    gboolean has_both = wp_api_find_route("GET", name) && wp_api_find_route("POST", name);
    WpAdminReply reply = wp_calls_failure(405, "this call takes another method; the Allow header names it");
    wp_reply_add_header(reply.response, "Allow", has_both ? "GET, POST" : other->method);
    return reply;
}

static json_t *read_body(const GString *text, GError **error) {
    json_error_t fault;
    json_auto_t *body = json_loadb(text->str, text->len, JSON_REJECT_DUPLICATES, &fault);
    if (json_is_object(body))
        return json_incref(body);
    g_set_error(error, WP_ERROR, WP_ERROR_USAGE, "the body is not a JSON object%s%s", body ? "" : ": ",
                body ? "" : fault.text);
    return NULL;
}

static json_t *ask(WpAnalyst *analyst, const WpProxy *proxy, const WpApiRoute *route, const GPtrArray *params,
                   const GString *text, GError **error) {
    /* Health is most wanted when the store fails, and the analyst with it. */
    if (route == wp_api_health_routes)
        return route->answer(&(WpApiCall){.settings = proxy->settings, .proxy = proxy, .params = params},
                             error);
    json_auto_t *body = NULL;
    if (g_str_equal(route->method, "POST") && !(body = read_body(text, error)))
        return NULL;
    wp_thread_give_way();
    return wp_analyst_answer(analyst, route, (WpApiCall){.params = params, .body = body}, error);
}

static json_t *ask_of_job(WpJobs *jobs, const WpApiRoute *job, const GPtrArray *params,
                          const WpHttpCall *call, GError **error) {
    if (g_str_equal(call->method, "POST")) {
        json_auto_t *body = read_body(call->body, error);
        if (json_is_true(json_object_get(body, "stop")))
            wp_jobs_stop(jobs, job);
        else if (!body || !wp_jobs_start(jobs, job, params, body, error))
            return NULL;
    }
    return wp_jobs_state(jobs, job);
}

static WpAdminReply csv_reply(const json_t *answer, const char *name) {
    const json_t *rows = name ? json_object_get(answer, name) : NULL;
    if (!json_is_array(rows) || (json_array_size(rows) > 0 && !json_is_object(json_array_get(rows, 0))))
        return wp_calls_failure(400,
                                "format=csv needs list=NAME, the name of a list of rows in the JSON answer");
    WpReply *response = wp_reply_new("text/csv; charset=utf-8", WP_NO_STORE, wp_csv_of_rows(rows));
    g_autofree char *label = g_strcanon(g_strdup(name), G_CSET_a_2_z G_CSET_DIGITS "_", '-');
    g_autofree char *disposition = g_strdup_printf("attachment; filename=\"wornpath-%s.csv\"", label);
    wp_reply_add_header(response, "Content-Disposition", disposition);
    return (WpAdminReply){200, response};
}

WpAdminReply wp_calls_answer(WpAnalyst *analyst, WpJobs *jobs, const WpProxy *proxy, const WpHttpCall *call) {
    const WpApiRoute *job = wp_api_find_route(WP_API_JOB, call->name);
    const WpApiRoute *route = wp_api_find_route(call->method, call->name);
    if (!route && !(job && (g_str_equal(call->method, "GET") || g_str_equal(call->method, "POST"))))
        return no_route(call->name);
    g_autoptr(GPtrArray) params = wp_params_parse(call->query, -1);
    const char *format = wp_params_get(params, "format");
    gboolean wants_csv = g_strcmp0(format, "csv") == 0;
    if (format && !wants_csv && !g_str_equal(format, "json"))
        return wp_calls_failure(400, "format is json or csv");
    g_autoptr(GError) error = NULL;
    json_auto_t *answer = job ? ask_of_job(jobs, job, params, call, &error)
                              : ask(analyst, proxy, route, params, call->body, &error);
    if (!answer && !error)
        return wp_calls_failure(500, "the answer could not be written as JSON; please report this");
    if (!answer)
        return wp_calls_failure(g_error_matches(error, WP_ERROR, WP_ERROR_USAGE) ? 400 : 503, error->message);
    return wants_csv
               ? csv_reply(job ? json_object_get(answer, "answer") : answer, wp_params_get(params, "list"))
               : json_reply(200, answer);
}
