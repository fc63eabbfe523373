#include "proxy/watch/notes.h"

#include "core/learn/user_agents.h"
#include "proxy/http/csp.h"
#include "proxy/page/reader.h"
#include "proxy/watch/access_log.h"
#include "proxy/watch/outcomes.h"
#include "proxy/watch/signs.h"

void wp_note_begin(WpExchange *exchange) {
    exchange->begun_at = g_get_monotonic_time();
    if (!exchange->proxy->access_log || wp_reader_declines(exchange))
        return;
    gboolean needs_origin = !wp_proxy_is_reverse(exchange->proxy) && exchange->origin && exchange->path;
    g_autofree char *absolute = needs_origin ? g_strconcat(exchange->origin, exchange->path, NULL) : NULL;
    const char *target = exchange->path ? exchange->path : exchange->request.target;
    exchange->access = wp_access_new(&exchange->request, absolute ? absolute : target, &exchange->client);
}

/* The request's text may be gone by now. */
void wp_note_end(WpExchange *exchange) {
    if (!exchange->begun_at)
        return;
    WpMeter *meter = &exchange->loop->meter;
    guint status = exchange->is_handed_over ? 200 : exchange->reply ? 0 : exchange->status;
    wp_meter_count_request(meter, status, g_get_monotonic_time() - exchange->begun_at);
    if (!exchange->access)
        return;
    exchange->access->status = status;
    exchange->access->bytes = exchange->relayed_bytes;
    wp_access_log_add(exchange->proxy->access_log, g_steal_pointer(&exchange->access));
}

void wp_note_origin(const WpExchange *exchange, guint status) {
    if (status == 0)
        wp_meter_add(&exchange->loop->meter, WP_METER_ORIGIN_FAILURES, 1);
    if (wp_proxy_is_reverse(exchange->proxy))
        wp_signs_note_origin(exchange->proxy->signs, status);
}

/* The crawler asks differently from a browser, so what a reader got comes first. */
static void remember(const WpExchange *exchange, const char *path, const WpResponse *response, WpSkip skip,
                     gboolean is_crawler) {
    WpOutcomes *outcomes = exchange->proxy->outcomes;
    gint64 now = wp_poller_now(exchange->loop->events);
    guint64 key =
        wp_outcomes_key(outcomes, wp_proxy_is_reverse(exchange->proxy) ? NULL : exchange->origin, path);
    WpOutcome last;
    if (wp_outcomes_get(outcomes, key, &last, now) && last.status == response->status &&
        (is_crawler || (last.skip == skip && last.minutes_ago == 0)))
        return;
    WpAllowed allowed = wp_csp_allowed(&response->headers, exchange->origin);
    wp_outcomes_put(outcomes, key,
                    &(WpOutcome){.skip = skip,
                                 .status = response->status,
                                 .forbids_script = !allowed.script,
                                 .forbids_style = !allowed.linked_style && !allowed.inline_style,
                                 .forbids_form = !allowed.form},
                    now);
}

/* Errors and files pass through a sound site too; but a browser shows XHTML as a page. */
static gboolean was_meant_as_page(const WpResponse *response, WpSkip skip) {
    if (skip == WP_SKIP_NOT_HTML)
        return wp_value_is(wp_response_header(response, "Content-Type"), "application/xhtml+xml");
    return skip != WP_SKIP_STATUS && skip != WP_SKIP_DOWNLOAD && skip != WP_SKIP_FRAGMENT;
}

void wp_note_page(const WpExchange *exchange, const WpUrl *url, const WpResponse *response, WpSkip skip) {
    gboolean is_crawler = wp_agent_is_our_crawler(wp_request_header(&exchange->request, "User-Agent"));
    /* A forward proxy's outcomes are a record of browsing, which a reader may decline. */
    if (wp_proxy_is_reverse(exchange->proxy) || !wp_reader_declines(exchange))
        remember(exchange, url->path ? url->path : exchange->path, response, skip, is_crawler);
    if (is_crawler)
        return;
    wp_meter_add(&exchange->loop->meter, WP_METER_PAGES + skip, 1);
    if (was_meant_as_page(response, skip))
        wp_signs_note_page(exchange->proxy->signs, skip);
}

void wp_note_view(const WpExchange *exchange) {
    if (wp_proxy_is_reverse(exchange->proxy) && !exchange->proxy->settings->is_trial)
        wp_signs_note_view(exchange->proxy->signs,
                           &(WpViewSign){.request = &exchange->request,
                                         .client = &exchange->client,
                                         .is_from_trusted_proxy = exchange->is_from_trusted_proxy,
                                         .other_host = exchange->names_site ? NULL : exchange->host});
}
