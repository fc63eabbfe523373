#include "core/url.h"

#include <string.h>

#include "core/error.h"
#include "core/network.h"

/* Parameters that tell where a reader came from, not which page is meant. */
static gboolean is_tracking_parameter(const char *text, gsize length) {
    static const char *const names[] = {"gclid",   "gbraid",  "wbraid",  "dclid",     "fbclid",
                                        "msclkid", "yclid",   "twclid",  "ttclid",    "igshid",
                                        "mc_cid",  "mc_eid",  "_ga",     "_gl",       "_hsenc",
                                        "_hsmi",   "mkt_tok", "srsltid", "gad_source"};
    gsize name_length = MIN(length, strcspn(text, "="));
    if (name_length > 4 && g_ascii_strncasecmp(text, "utm_", 4) == 0)
        return TRUE;
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        if (strlen(names[i]) == name_length && g_ascii_strncasecmp(text, names[i], name_length) == 0)
            return TRUE;
    return FALSE;
}

/* Browsers disagree on which of these they escape, and a link in a page may escape none. */
static void append_escaped(GString *out, const char *text, gsize length, gboolean in_query) {
    for (const char *c = text; c < text + length; c++) {
        gboolean stray_percent = *c == '%' && !(g_ascii_isxdigit(c[1]) && g_ascii_isxdigit(c[2]));
        if (g_ascii_isalnum(*c) || (g_ascii_isgraph(*c) && !stray_percent && !strchr("\"<>`{}|^\\", *c) &&
                                    !(in_query && *c == '\'')))
            g_string_append_c(out, *c);
        else
            g_string_append_printf(out, "%%%02X", (guchar)*c);
    }
}

static void append_query(GString *out, const char *query) {
    char separator = '?';
    while (query && *query) {
        gsize length = strcspn(query, "&");
        if (length > 0 && !is_tracking_parameter(query, length)) {
            g_string_append_c(out, separator);
            append_escaped(out, query, length, TRUE);
            separator = '&';
        }
        query += length + (query[length] == '&');
    }
}

static char *origin_of(GUri *uri) {
    const char *scheme = g_uri_get_scheme(uri);
    const char *host = g_uri_get_host(uri);
    int default_port = g_str_equal(scheme, "http") ? 80 : g_str_equal(scheme, "https") ? 443 : 0;
    if (!default_port || !host || !*host || g_uri_get_userinfo(uri))
        return NULL;
    gboolean is_ipv6 = strchr(host, ':') != NULL;
    if (is_ipv6 && !g_hostname_is_ip_address(host))
        return NULL;
    GString *origin = g_string_sized_new(48);
    g_string_append(g_string_append(origin, scheme), is_ipv6 ? "://[" : "://");
    for (const char *c = host; *c; c++) {
        if (!g_ascii_isalnum(*c) && !strchr("-._:", *c))
            return g_string_free(origin, TRUE);
        g_string_append_c(origin, g_ascii_tolower(*c));
    }
    if (is_ipv6)
        g_string_append_c(origin, ']');
    int port = g_uri_get_port(uri);
    if (port >= 0 && port != default_port)
        g_string_append_printf(origin, ":%d", port);
    return g_string_free(origin, FALSE);
}

/* GLib would keep the first sign of "%%661" and decode the second, which makes a new escape, "%f1". */
static GString *escape_stray_percents(const char *text) {
    GString *escaped = g_string_sized_new(strlen(text));
    for (const char *c = text; *c; c++) {
        g_string_append_c(escaped, *c);
        if (*c == '%' && !(g_ascii_isxdigit(c[1]) && g_ascii_isxdigit(c[2])))
            g_string_append(escaped, "25");
    }
    return escaped;
}

gboolean wp_url_parse(WpUrl *url, const char *base, const char *text) {
    const GUriFlags flags = G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED_PATH | G_URI_FLAGS_ENCODED_QUERY |
                            G_URI_FLAGS_ENCODED_FRAGMENT;
    *url = (WpUrl){0};
    if (strnlen(text, WP_URL_MAX_BYTES + 1) > WP_URL_MAX_BYTES)
        return FALSE;
    g_autoptr(GUri) base_uri = base ? g_uri_parse(base, flags, NULL) : NULL;
    g_autoptr(GString) escaped = strchr(text, '%') ? escape_stray_percents(text) : NULL;
    g_autoptr(GUri) uri = g_uri_parse_relative(base_uri, escaped ? escaped->str : text, flags, NULL);
    g_autofree char *origin = uri ? origin_of(uri) : NULL;
    if (!origin)
        return FALSE;

    const char *raw_path = *g_uri_get_path(uri) ? g_uri_get_path(uri) : "/";
    if (*raw_path != '/') /* GLib ends a host at a semicolon, and browsers do not */
        return FALSE;
    g_autoptr(GString) path = g_string_sized_new(64);
    append_escaped(path, raw_path, strlen(raw_path), FALSE);
    gsize folder = wp_path_folder_length(path->str);
    gsize name_length = path->len - folder;
    gboolean names_index =
        g_str_equal(path->str + folder, "index.html") || g_str_equal(path->str + folder, "index.htm");
    append_query(path, g_uri_get_query(uri));
    if (strlen(origin) + path->len > WP_URL_MAX_BYTES)
        return FALSE;
    if (names_index) {
        url->spelling = g_strdup(path->str);
        g_string_erase(path, (gssize)folder, (gssize)name_length);
    }
    url->origin = g_steal_pointer(&origin);
    url->path = g_string_free(g_steal_pointer(&path), FALSE);
    return TRUE;
}

gboolean wp_url_take_plain(WpUrl *url, const char *origin, const char *path) {
    const char *end = path;
    while (g_ascii_isalnum(*end) || *end == '/' || *end == '-' || *end == '_' ||
           (*end == '.' && end > path && end[-1] != '/'))
        end++;
    if (*path != '/' || *end || strstr(path, "/index.htm") ||
        strlen(origin) + (gsize)(end - path) > WP_URL_MAX_BYTES)
        return FALSE;
    *url = (WpUrl){g_strdup(origin), g_strdup(path), NULL};
    return TRUE;
}

gboolean wp_url_parse_site(WpUrl *url, const char *text, GError **error) {
    if (!wp_url_parse(url, NULL, text))
        return wp_refuse(error, "\"%s\" is not an http(s) address; write it like https://example.org/docs/",
                         text);
    const char *name = url->path + wp_path_folder_length(url->path);
    if (*name && !strpbrk(name, ".?")) {
        g_autofree char *bare = url->path;
        url->path = g_strconcat(bare, "/", NULL);
    }
    return TRUE;
}

void wp_url_clear(WpUrl *url) {
    g_clear_pointer(&url->origin, g_free);
    g_clear_pointer(&url->path, g_free);
    g_clear_pointer(&url->spelling, g_free);
}

gsize wp_path_folder_length(const char *path) {
    gsize length = strcspn(path, "?");
    while (length > 0 && path[length - 1] != '/')
        length--;
    return length;
}

const char *wp_origin_authority(const char *origin) {
    return strstr(origin, "://") + 3;
}

gboolean wp_url_has_host(const char *url, const char *host) {
    g_autofree char *named = NULL;
    return g_uri_split_network(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL, &named, NULL,
                               NULL) &&
           g_str_equal(named, host);
}

gboolean wp_origin_is_loopback(const char *origin) {
    const char *authority = wp_origin_authority(origin);
    WpAddress address;
    if (wp_address_parse(&address, authority))
        return wp_address_is_loopback(&address);
    g_autofree char *host = g_strndup(authority, strcspn(authority, ":"));
    return g_str_equal(host, "localhost") || g_str_has_suffix(host, ".localhost");
}

gboolean wp_path_has_any_prefix(const char *path, const char *const *prefixes) {
    for (; prefixes && *prefixes; prefixes++)
        if (g_str_has_prefix(path, *prefixes))
            return TRUE;
    return FALSE;
}
