#include "proxy/http/headers.h"

void wp_headers_add(WpHeaders *headers, const char *name, const char *value) {
    if (headers->count == headers->capacity) {
        headers->capacity = MAX(24, headers->capacity * 2);
        headers->items = g_renew(WpHeader, headers->items, headers->capacity);
    }
    headers->items[headers->count++] = (WpHeader){name, value, strlen(name)};
}

void wp_headers_clear(WpHeaders *headers) {
    g_free(headers->items);
    *headers = (WpHeaders){0};
}

char *wp_headers_join(const WpHeaders *headers, const char *name) {
    GString *joined = NULL;
    for (guint i = 0; i < headers->count; i++) {
        if (!wp_header_is(&headers->items[i], name))
            continue;
        joined = joined ? g_string_append(joined, ", ") : g_string_new("");
        g_string_append(joined, headers->items[i].value);
    }
    return joined ? g_string_free(joined, FALSE) : NULL;
}

gboolean wp_value_is(const char *value, const char *expected) {
    if (!value)
        return FALSE;
    value += strspn(value, " \t");
    gsize length = strlen(expected);
    return g_ascii_strncasecmp(value, expected, length) == 0 && strchr(",;= \t", value[length]);
}

gboolean wp_headers_list_has(const WpHeaders *headers, const char *name, const char *element) {
    gsize name_length = strlen(name);
    for (guint i = 0; i < headers->count; i++) {
        if (headers->items[i].name_length != name_length || !wp_header_is(&headers->items[i], name))
            continue;
        for (const char *rest = headers->items[i].value; rest; rest = strchr(rest, ',')) {
            rest += *rest == ',';
            if (wp_value_is(rest, element))
                return TRUE;
        }
    }
    return FALSE;
}

gboolean wp_header_is_hop_by_hop(const WpHeaders *headers, const WpHeader *header) {
    return wp_header_is(header, "Connection") || wp_header_is(header, "Keep-Alive") ||
           wp_header_is(header, "Proxy-Connection") || wp_header_is(header, "Proxy-Authenticate") ||
           wp_header_is(header, "Proxy-Authorization") || wp_header_is(header, "Proxy-Authentication-Info") ||
           wp_header_is(header, "TE") || wp_header_is(header, "Trailer") ||
           wp_header_is(header, "Transfer-Encoding") || wp_header_is(header, "Upgrade") ||
           wp_headers_list_has(headers, "Connection", header->name);
}

gboolean wp_headers_connection_is_short(const WpHeaders *headers) {
    gsize length = 0;
    for (guint i = 0; i < headers->count; i++)
        if (wp_header_is(&headers->items[i], "Connection"))
            length += strlen(headers->items[i].value);
    return length <= WP_MOST_CONNECTION_BYTES;
}

gboolean wp_is_token(const char *text) {
    for (const char *c = text; *c; c++)
        if (!g_ascii_isalnum(*c) && !strchr("-!#$%&'*+.^_`|~", *c))
            return FALSE;
    return *text != '\0';
}

gboolean wp_headers_content_length(const WpHeaders *headers, gint64 *length) {
    *length = -1;
    for (guint i = 0; i < headers->count; i++) {
        if (!wp_header_is(&headers->items[i], "Content-Length"))
            continue;
        guint64 value = 0;
        if (!g_ascii_string_to_unsigned(headers->items[i].value, 10, 0, G_MAXINT64 / 2, &value, NULL) ||
            (*length >= 0 && *length != (gint64)value))
            return FALSE;
        *length = (gint64)value;
    }
    return TRUE;
}
