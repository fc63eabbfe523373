#include "proxy/relay/inbound.h"

#include "core/version.h"
#include "proxy/relay/addresses.h"
#include "proxy/relay/etag.h"

static gboolean describes_origin_bytes(const WpHeader *header) {
    return wp_header_is(header, "Accept-Ranges") || wp_header_is(header, "Content-MD5") ||
           wp_header_is(header, "Digest") || wp_header_is(header, "Content-Digest") ||
           wp_header_is(header, "Repr-Digest");
}

/* A 304's fields replace those of the copy that the reader holds. */
static gboolean revalidates_changed_page(const WpExchange *exchange, const WpResponse *response) {
    const char *held =
        response->status == 304 ? wp_request_header(&exchange->request, "If-None-Match") : NULL;
    g_autofree char *restored = held ? wp_etag_restore(held) : NULL;
    return restored != NULL;
}

/* By default these compress nothing for a proxy that announces itself. A server that is really a loop back to
 * us never answers below 500, so Via still finds the loop. */
static void note_origin_software(const WpExchange *exchange, const WpResponse *response) {
    const char *software = wp_response_header(response, "Server");
    if (software && response->status < 500 && wp_proxy_is_reverse(exchange->proxy))
        exchange->loop->origin_minds_via |= g_str_has_prefix(software, "nginx") ||
                                            g_str_has_prefix(software, "openresty") ||
                                            g_str_has_prefix(software, "Microsoft-IIS");
}

void wp_inbound_fields(const WpExchange *exchange, const WpResponse *response, const WpPageChange *change,
                       WpReply *reply) {
    note_origin_software(exchange, response);
    gboolean is_changed = change->has_panel || revalidates_changed_page(exchange, response);
    for (guint i = 0; i < response->headers.count; i++) {
        const WpHeader *header = &response->headers.items[i];
        if (wp_header_is(header, "Content-Length") || wp_header_is_hop_by_hop(&response->headers, header) ||
            (is_changed && describes_origin_bytes(header)))
            continue;
        /* Other protocols on the origin's ports would take the reader past the proxy. */
        if (wp_header_is(header, "Alt-Svc") && wp_proxy_is_reverse(exchange->proxy))
            continue;
        g_autofree char *changed =
            is_changed && wp_header_is(header, "ETag")
                ? wp_etag_weaken(header->value)
                : wp_addresses_for_reader(exchange, header->name, header->value, exchange->origin);
        const char *value = changed ? changed : header->value;
        wp_reply_add_header(reply, header->name, *value ? value : " "); /* it refuses an empty one */
    }
    if (change->varies)
        wp_reply_add_header(reply, "Vary", "Accept");
    if (!wp_proxy_is_reverse(exchange->proxy))
        wp_reply_add_header(reply, "Via",
                            response->is_http_1_0 ? "1.0 " WP_AGENT_NAME : "1.1 " WP_AGENT_NAME);
}
