#include "admin/access/guard.h"

#include "core/url.h"

static const char *header(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static GUri *parse_authority(const char *scheme, const char *authority) {
    g_autofree char *url = g_strconcat(scheme, "://", authority, NULL);
    GUri *uri = g_uri_parse(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
    if (uri && (g_uri_get_userinfo(uri) || strpbrk(authority, "/?#")))
        g_clear_pointer(&uri, g_uri_unref);
    return uri;
}

static gboolean is_listed(const WpSettings *settings, const char *name) {
    g_autofree char *lower = g_ascii_strdown(name, -1);
    for (char **host = settings->admin.hosts; *host; host++)
        if (g_pattern_match_simple(*host, lower))
            return TRUE;
    return FALSE;
}

/* Any other name could be a stranger's, pointed at this machine so that their scripts can read us. */
static gboolean is_own_host(const WpSettings *settings, const char *host) {
    g_autoptr(GUri) named = parse_authority("http", host);
    g_autoptr(GUri) own = parse_authority("http", settings->server.admin);
    const char *name = named ? g_uri_get_host(named) : NULL;
    return name && (g_hostname_is_ip_address(name) || g_ascii_strcasecmp(name, "localhost") == 0 ||
                    (own && g_ascii_strcasecmp(name, g_uri_get_host(own)) == 0) || is_listed(settings, name));
}

/* `address` is an Origin or a Referer. A front proxy may have changed the scheme. It may have changed Host as
 * well, and then only the browser's own word tells our origin from another port of the same name. */
static gboolean is_own_page(const WpSettings *settings, struct MHD_Connection *connection,
                            const char *address) {
    g_autoptr(GUri) page = g_uri_parse(
        address, G_URI_FLAGS_ENCODED | G_URI_FLAGS_SCHEME_NORMALIZE | G_URI_FLAGS_PARSE_RELAXED, NULL);
    const char *host = header(connection, "Host");
    g_autoptr(GUri) named = page && host ? parse_authority(g_uri_get_scheme(page), host) : NULL;
    if (!named || !g_uri_get_host(page))
        return FALSE;
    if (g_ascii_strcasecmp(g_uri_get_host(page), g_uri_get_host(named)) == 0 &&
        g_uri_get_port(page) == g_uri_get_port(named))
        return TRUE;
    return g_strcmp0(header(connection, "Sec-Fetch-Site"), "same-origin") == 0 &&
           is_listed(settings, g_uri_get_host(page));
}

/* Over plain HTTP, browsers send Sec-Fetch-Site to loopback alone. */
static gboolean is_from_elsewhere(const WpSettings *settings, struct MHD_Connection *connection) {
    const char *site = header(connection, "Sec-Fetch-Site");
    const char *origin = header(connection, "Origin");
    const char *referrer = header(connection, "Referer");
    return (site && !g_str_equal(site, "same-origin") && !g_str_equal(site, "none")) ||
           (origin && !is_own_page(settings, connection, origin)) ||
           (!site && referrer && !is_own_page(settings, connection, referrer));
}

static gboolean follows_link_to_dashboard(struct MHD_Connection *connection, const char *method,
                                          const char *path) {
    const char *destination = header(connection, "Sec-Fetch-Dest");
    return g_str_equal(method, "GET") && g_str_equal(path, "/") && !header(connection, "Origin") &&
           (!destination || g_str_equal(destination, "document"));
}

/* No form can send this type, and no foreign script without a permission that we never give. */
static gboolean is_json(const char *content_type) {
    g_autofree char *type = g_strndup(content_type, strcspn(content_type, "; \t"));
    return g_ascii_strcasecmp(type, "application/json") == 0;
}

WpFault wp_guard_check(const WpSettings *settings, struct MHD_Connection *connection, const char *method,
                       const char *path) {
    const char *host = header(connection, "Host");
    const char *content_type = header(connection, "Content-Type");
    if (host && !is_own_host(settings, host))
        return (WpFault){403, "the admin address does not go by this name; if it should, add the name to "
                              "admin.hosts"};
    if (is_from_elsewhere(settings, connection) && !follows_link_to_dashboard(connection, method, path))
        return (WpFault){403, "this request comes from another site's page; open the dashboard itself"};
    if (g_str_equal(method, "POST") && (!content_type || !is_json(content_type)))
        return (WpFault){415, "send a JSON object, with Content-Type: application/json"};
    return (WpFault){0};
}

void wp_guard_protect(WpReply *response) {
    static const char *const headers[][2] = {
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
         "img-src 'self' data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"},
        {"X-Frame-Options", "DENY"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "same-origin"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(headers); i++)
        wp_reply_add_header(response, headers[i][0], headers[i][1]);
}
