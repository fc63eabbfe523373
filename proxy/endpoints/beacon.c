#include "proxy/endpoints/beacon.h"

#include "proxy/endpoints/members.h"
#include "proxy/http/params.h"
#include "proxy/page/reader.h"
#include "proxy/page/searcher.h"
#include "proxy/router.h"

/* Two addresses, each escaped in full. */
#define MOST_BYTES (6 * WP_URL_MAX_BYTES + 256)
#define MOST_READING_MS (3600.0 * 1000)

gboolean wp_beacon_read(const GPtrArray *params, WpEvent *event) {
    const char *kind = wp_params_get(params, "kind");
    const char *milliseconds = wp_params_get(params, "ms");
    if (!kind || !wp_params_get(params, "url"))
        return FALSE;
    if (g_str_equal(kind, "view")) {
        event->kind = WP_EVENT_VIEW;
        event->value = wp_params_get(params, "ahead") ? WP_VIEW_ANNOUNCED : WP_VIEW_SHOWN;
        event->value |= wp_params_get(params, "return") ? WP_VIEW_RETURN : 0;
        const char *text = wp_params_get(params, "place");
        guint64 place = 0;
        if (text && g_ascii_string_to_unsigned(text, 10, 1, WP_LIST_LENGTH, &place, NULL))
            event->value |= (guint32)place << WP_VIEW_PLACE_SHIFT;
        return TRUE;
    }
    if (g_str_equal(kind, "read") && milliseconds && g_ascii_isdigit(*milliseconds)) {
        event->kind = WP_EVENT_READING;
        event->value = (guint32)MIN(g_ascii_strtod(milliseconds, NULL), MOST_READING_MS);
        return TRUE;
    }
    event->kind = WP_EVENT_FRAMED;
    return g_str_equal(kind, "frame");
}

/* Any site could make its visitors' browsers vote here. A strict referrer policy makes our own Origin "null".
 */
static gboolean comes_from_elsewhere(const WpExchange *exchange) {
    const char *relation = wp_request_header(&exchange->request, "Sec-Fetch-Site");
    const char *origin = wp_request_header(&exchange->request, "Origin");
    if (relation)
        return !wp_value_is(relation, "same-origin");
    const char *authority = origin ? strstr(origin, "://") : NULL;
    return origin && !g_str_equal(origin, exchange->origin) &&
           (!authority || g_strcmp0(authority + 3, exchange->host) != 0) &&
           (authority || exchange->is_own_origin);
}

static gsize take_body(WpExchange *exchange, const char *bytes, gsize length) {
    GString *body = exchange->state;
    if (length > MOST_BYTES - body->len)
        wp_exchange_refuse(exchange, 413, "the beacon is too long");
    else
        g_string_append_len(body, bytes, (gssize)length);
    return length;
}

static void acknowledge(WpExchange *exchange) {
    wp_exchange_reply(exchange, 204, MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT));
}

static void note_choice(WpExchange *exchange, GPtrArray *params) {
    g_auto(WpUrl) page = {0};
    if (wp_exchange_page_url(exchange, wp_params_get(params, "url"), &page))
        wp_searcher_report_choice(exchange, wp_params_get(params, "q"), &page);
    acknowledge(exchange);
}

static void answer(WpExchange *exchange) {
    const GString *body = exchange->state;
    g_autoptr(GPtrArray) params = wp_params_parse(body->str, (gssize)body->len);
    gboolean counts = wp_reader_is_counted(exchange) && !comes_from_elsewhere(exchange);
    if (g_strcmp0(wp_params_get(params, "kind"), "choice") == 0 && wp_params_get(params, "url") &&
        wp_params_get(params, "q")) {
        if (counts)
            wp_members_check_then(exchange, params, note_choice);
        else
            acknowledge(exchange);
        return;
    }
    WpAction action = {0};
    if (!wp_beacon_read(params, &action.event)) {
        wp_exchange_refuse(exchange, 400,
                           "a beacon needs url, and kind=view, read or frame, or kind=choice and q");
        return;
    }
    if (counts && wp_exchange_page_url(exchange, wp_params_get(params, "url"), &action.page)) {
        /* Were another site's page accepted, its effect on the trail would tell whether it has been visited.
         */
        if (!wp_exchange_page_url(exchange, wp_params_get(params, "referrer"), &action.referrer))
            action.referrer = (WpUrl){0};
        if (action.event.kind == WP_EVENT_VIEW && exchange->proxy->settings->privacy.single_user)
            action.event.value |= WP_VIEW_TRUSTED;
        wp_reader_report(exchange, &action);
    }
    acknowledge(exchange);
}

static void body_free(void *body) {
    g_string_free(body, TRUE);
}

void wp_beacon_begin(WpExchange *exchange) {
    static const WpJob job = {.take_body = take_body, .answer = answer, .free = body_free};
    if (exchange->request.body_length > MOST_BYTES)
        wp_exchange_refuse(exchange, 413, "the beacon is too long");
    else
        wp_exchange_assign(exchange, &job, g_string_new(""));
}
