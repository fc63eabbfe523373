#include "proxy/http/request.h"

#include <stdint.h>

static gboolean is_field_value(const char *value) {
    for (const guchar *c = (const guchar *)value; *c; c++)
        if ((*c < ' ' && *c != '\t') || *c == 0x7f)
            return FALSE;
    return TRUE;
}

static gboolean is_target(const char *target) {
    for (const guchar *c = (const guchar *)target; *c; c++)
        if (*c <= ' ' || *c == 0x7f)
            return FALSE;
    return *target != '\0';
}

static gboolean is_host(const char *host) {
    for (; *host && *host != ' ' && *host != '\t'; host++)
        if (!g_ascii_isalnum(*host) && !strchr("-._~:[]%", *host))
            return FALSE;
    return host[strspn(host, " \t")] == '\0';
}

static WpFault check_framing(WpRequest *request, guint codings) {
    if (!wp_headers_content_length(&request->headers, &request->body_length))
        return (WpFault){400, "Content-Length is no number, or stands twice with different values"};
    if (codings == 0)
        return (WpFault){0};
    if (request->body_length >= 0)
        return (WpFault){400, "Content-Length and Transfer-Encoding stand together"};
    if (codings > 1 || g_str_equal(request->version, "HTTP/1.0") ||
        g_ascii_strcasecmp(wp_request_header(request, "Transfer-Encoding"), "chunked") != 0)
        return (WpFault){400, "the only Transfer-Encoding accepted is chunked, once, in HTTP/1.1"};
    request->is_chunked = TRUE;
    return (WpFault){0};
}

WpFault wp_request_check(WpRequest *request) {
    if (!wp_is_token(request->method) || !is_target(request->target))
        return (WpFault){400, "the request line has a character that it may not have"};
    if (request->headers.count > WP_MOST_HEADER_FIELDS)
        return (WpFault){431, "there are more than " G_STRINGIFY(WP_MOST_HEADER_FIELDS) " header fields"};
    if (!wp_headers_connection_is_short(&request->headers))
        return (WpFault){431, "Connection is longer than " G_STRINGIFY(WP_MOST_CONNECTION_BYTES) " bytes"};
    guint hosts = 0;
    guint codings = 0;
    for (guint i = 0; i < request->headers.count; i++) {
        const WpHeader *header = &request->headers.items[i];
        if (!wp_is_token(header->name) || !is_field_value(header->value))
            return (WpFault){400, "a header field has a character that it may not have"};
        if (wp_header_is(header, "Host") && (++hosts > 1 || !is_host(header->value)))
            return (WpFault){400, "Host is malformed, or stands twice"};
        codings += wp_header_is(header, "Transfer-Encoding");
    }
    if (hosts == 0 && !g_str_equal(request->version, "HTTP/1.0"))
        return (WpFault){400, "Host is missing"};
    return check_framing(request, codings);
}

static uintptr_t end_of(const char *text) {
    return (uintptr_t)text + strlen(text);
}

gboolean wp_request_head_is_whole(const WpRequest *request, const char *target, gsize head_size) {
    if (end_of(request->method) + 1 != (uintptr_t)target ||
        (uintptr_t)target + strlen(request->target) + 1 != (uintptr_t)request->version)
        return FALSE;
    uintptr_t head_end = (uintptr_t)request->method + head_size;
    uintptr_t line_end = end_of(request->version);
    const WpHeaders *headers = &request->headers;
    uintptr_t newline =
        headers->count ? (uintptr_t)headers->items[0].name - line_end : (head_end - line_end) / 2;
    for (guint i = 0; i < headers->count; i++) {
        if ((uintptr_t)headers->items[i].name != line_end + newline)
            return FALSE;
        line_end = end_of(headers->items[i].value);
    }
    return (newline == 1 || newline == 2) && line_end + 2 * newline == head_end;
}
