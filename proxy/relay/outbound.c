#include "proxy/relay/outbound.h"

#include "core/version.h"
#include "proxy/outsiders.h"
#include "proxy/relay/addresses.h"
#include "proxy/relay/etag.h"
#include "proxy/watch/notes.h"

#define MOST_PASSES 4

const char *wp_outbound_origin(const WpExchange *exchange) {
    return wp_proxy_is_reverse(exchange->proxy) ? exchange->proxy->origin.origin : exchange->origin;
}

static gboolean keeps_host(const WpExchange *exchange) {
    return !wp_proxy_is_reverse(exchange->proxy) || exchange->proxy->settings->origin.host == WP_HOST_KEEP;
}

/* CGI makes no difference between "-" and "_". */
static gboolean is_forwarding_field(const WpHeader *header) {
    char name[16];
    g_strlcpy(name, header->name, sizeof name);
    g_strdelimit(name, "_", '-');
    return g_ascii_strncasecmp(name, "X-Forwarded-", 12) == 0 || g_ascii_strcasecmp(name, "X-Real-IP") == 0 ||
           wp_header_is(header, "Forwarded");
}

static gboolean is_passed_on(const WpExchange *exchange, const WpHeader *header) {
    if (wp_header_is(header, "Host") || wp_header_is(header, "Content-Length") ||
        wp_header_is(header, WP_CRAWLER_TOKEN_HEADER) ||
        wp_header_is_hop_by_hop(&exchange->request.headers, header))
        return FALSE;
    if (wp_header_is(header, "Expect")) /* libmicrohttpd has met this one expectation already */
        return !strcasestr(header->value, "100-continue");
    if (!wp_proxy_is_reverse(exchange->proxy) || !is_forwarding_field(header))
        return TRUE;
    return exchange->is_from_trusted_proxy && !wp_header_is(header, "X-Forwarded-For");
}

static char *narrow_encodings(const char *accepted) {
    g_auto(GStrv) codings = g_strsplit(accepted, ",", -1);
    gboolean takes_gzip = FALSE;
    gboolean takes_others = FALSE;
    for (char **coding = codings; *coding; coding++) {
        const char *quality = strcasestr(*coding, "q=");
        if (quality && g_ascii_strtod(quality + 2, NULL) <= 0)
            continue;
        if (wp_value_is(*coding, "gzip"))
            takes_gzip = TRUE;
        else if (!wp_value_is(*coding, "identity"))
            takes_others = TRUE;
    }
    return takes_others ? g_strdup(takes_gzip ? "gzip" : "identity") : NULL;
}

static gint64 forwards_left(const WpRequest *request) {
    const char *text = wp_request_header(request, "Max-Forwards");
    guint64 left = 0;
    gboolean applies =
        text && (wp_request_method_is(request, "TRACE") || wp_request_method_is(request, "OPTIONS"));
    return applies && g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &left, NULL) ? (gint64)left : -1;
}

static char *changed_value(const WpExchange *exchange, const WpHeader *header, gboolean may_be_page) {
    if (wp_header_is(header, "Accept-Encoding"))
        return may_be_page ? narrow_encodings(header->value) : NULL;
    if (wp_header_is(header, "If-None-Match"))
        return wp_etag_restore(header->value);
    if (wp_header_is(header, "Max-Forwards") && forwards_left(&exchange->request) > 0)
        return g_strdup_printf("%d", (int)forwards_left(&exchange->request) - 1);
    return wp_addresses_for_origin(exchange, header);
}

/* A forward proxy adds none of these: they would tell every site its users' addresses. */
static void add_forwarding_fields(const WpExchange *exchange, const char *host, WpOnField on_field,
                                  void *data) {
    const WpRequest *request = &exchange->request;
    gboolean is_trusted = exchange->is_from_trusted_proxy;
    char peer[WP_ADDRESS_TEXT_SIZE];
    wp_address_format(&exchange->connection->peer, peer);
    g_autofree char *earlier = is_trusted ? wp_headers_join(&request->headers, "X-Forwarded-For") : NULL;
    g_autofree char *chain = earlier ? g_strconcat(earlier, ", ", peer, NULL) : NULL;
    on_field("X-Forwarded-For", chain ? chain : peer, data);
    if (!keeps_host(exchange)) /* the origin is to see a request for its own address */
        return;
    if (!is_trusted || !wp_request_header(request, "X-Forwarded-Proto"))
        on_field("X-Forwarded-Proto", g_str_has_prefix(exchange->origin, "https:") ? "https" : "http", data);
    if (!is_trusted || !wp_request_header(request, "X-Forwarded-Host"))
        on_field("X-Forwarded-Host", host, data);
}

void wp_outbound_fields(const WpExchange *exchange, gboolean may_be_page, WpOnField on_field, void *data) {
    const WpRequest *request = &exchange->request;
    const char *host =
        exchange->host && *exchange->host ? exchange->host : wp_origin_authority(exchange->origin);
    on_field("Host", keeps_host(exchange) ? host : wp_origin_authority(wp_outbound_origin(exchange)), data);
    /* With no panel, only a proof needs a body that we can read. */
    may_be_page = may_be_page &&
                  (exchange->proxy->settings->panel.mode != WP_PANEL_OFF || wp_outsiders_can_prove(exchange));
    for (guint i = 0; i < request->headers.count; i++) {
        const WpHeader *header = &request->headers.items[i];
        if (!is_passed_on(exchange, header))
            continue;
        g_autofree char *changed = changed_value(exchange, header, may_be_page);
        on_field(header->name, changed ? changed : header->value, data);
    }
    if (!exchange->loop->origin_minds_via)
        on_field("Via",
                 g_str_equal(request->version, "HTTP/1.0") ? "1.0 " WP_AGENT_NAME : "1.1 " WP_AGENT_NAME,
                 data);
    if (wp_proxy_is_reverse(exchange->proxy))
        add_forwarding_fields(exchange, host, on_field, data);
}

gboolean wp_outbound_may_leave(WpExchange *exchange) {
    g_autofree char *via = wp_headers_join(&exchange->request.headers, "Via");
    guint passes = 0;
    for (const char *at = via; at && (at = strstr(at, " " WP_AGENT_NAME)); at++)
        passes++;
    if (passes >= MOST_PASSES)
        wp_exchange_refuse(exchange, 508,
                           "the request goes round in a loop; --origin must not lead back to the proxy");
    else if (forwards_left(&exchange->request) == 0)
        wp_exchange_refuse(exchange, wp_request_method_is(&exchange->request, "TRACE") ? 501 : 200,
                           "Max-Forwards ends here");
    return !exchange->reply;
}

void wp_outbound_refuse(WpExchange *exchange, const WpTransfer *transfer, CURLcode result) {
    const char *detail = *transfer->error ? transfer->error : curl_easy_strerror(result);
    guint status = result == CURLE_OPERATION_TIMEDOUT ? 504 : 502;
    if (result == CURLE_COULDNT_CONNECT && transfer->refusal) {
        wp_exchange_refuse(exchange, 403, "%s", transfer->refusal);
        return;
    }
    wp_note_origin(exchange, 0);
    if (wp_proxy_is_reverse(exchange->proxy)) {
        /* The detail names the origin's own address, which is for the owner alone. */
        wp_exchange_refuse(exchange, status, "the site's server gave no answer: %s",
                           curl_easy_strerror(result));
        wp_loop_complain(exchange->loop, "no answer from the origin %s: %s; start it, or correct --origin%s",
                         exchange->proxy->origin.origin, detail,
                         result == CURLE_PEER_FAILED_VERIFICATION ? " or origin.ca_file" : "");
    } else {
        wp_exchange_refuse(exchange, status, "the site gave no answer: %s", detail);
    }
}
