#include "proxy/relay/addresses.h"

static GUri *parse_origin(const char *scheme, const char *text, gsize length) {
    g_autofree char *origin =
        g_strdup_printf("%s%s%.*s", *text == '/' ? scheme : "", *text == '/' ? ":" : "", (int)length, text);
    return g_uri_parse(origin, G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
}

static gboolean is_https(GUri *uri) {
    return g_str_equal(g_uri_get_scheme(uri), "https");
}

static int port_of(GUri *uri) {
    if (g_uri_get_port(uri) >= 0)
        return g_uri_get_port(uri);
    return is_https(uri) ? 443 : 80;
}

static gboolean has_usual_port(GUri *uri) {
    return port_of(uri) == (is_https(uri) ? 443 : 80);
}

static gboolean same_host(GUri *left, GUri *right) {
    return g_uri_get_host(left) && g_ascii_strcasecmp(g_uri_get_host(left), g_uri_get_host(right)) == 0;
}

/* An origin writes its own address, or else joins the Host that it was sent with its own scheme or port. One
 * whose TLS ends before its application writes http, and `is_lenient` takes that for its own too, on the
 * usual port. */
static gboolean names_origin(const WpExchange *exchange, const char *text, gsize length,
                             gboolean is_lenient) {
    const char *own = exchange->proxy->origin.origin;
    g_autoptr(GUri) origin = parse_origin("", own, strlen(own));
    g_autoptr(GUri) site = parse_origin("", exchange->origin, strlen(exchange->origin));
    g_autoptr(GUri) named = parse_origin(g_uri_get_scheme(origin), text, length);
    if (!named || !g_uri_get_host(named))
        return FALSE;
    gboolean is_plain_twin = is_lenient && is_https(origin) && !is_https(named);
    if (is_https(named) != is_https(origin) && !is_plain_twin)
        return FALSE;
    gboolean names_no_port = is_lenient && has_usual_port(named);
    if (same_host(named, site) &&
        (port_of(named) == port_of(site) || (names_no_port && has_usual_port(site))))
        return TRUE;
    g_autofree char *named_text = g_uri_to_string(named);
    return (port_of(named) == port_of(origin) || (names_no_port && has_usual_port(origin))) &&
           (same_host(named, origin) || same_host(named, site) ||
            (wp_origin_is_loopback(own) && wp_origin_is_loopback(named_text)));
}

/* The length of the "scheme://authority" or "//authority" that `text` begins with, or 0. */
static gsize origin_length(const char *text) {
    gsize scheme = g_ascii_strncasecmp(text, "http:", 5) == 0    ? 5
                   : g_ascii_strncasecmp(text, "https:", 6) == 0 ? 6
                                                                 : 0;
    return g_str_has_prefix(text + scheme, "//") ? scheme + 2 + strcspn(text + scheme + 2, "/?#>'\" ") : 0;
}

/* `opener` stands before each address in the value; "" means that the value is one. */
static char *replace_origins(const WpExchange *exchange, const char *value, const char *opener,
                             const char *site, gboolean is_lenient) {
    GString *changed = NULL;
    const char *copied = value;
    for (const char *at = strcasestr(value, opener); at; at = *opener == '<' ? strchr(at, '<') : NULL) {
        at += strlen(opener);
        at += strspn(at, " '\"");
        gsize length = origin_length(at);
        if (length == 0 || !names_origin(exchange, at, length, is_lenient))
            continue;
        changed = g_string_append_len(changed ? changed : g_string_new(""), copied, at - copied);
        g_string_append(changed, site);
        copied = at + length;
    }
    return changed ? g_string_free(g_string_append(changed, copied), FALSE) : NULL;
}

static gboolean is_in_domain(const char *origin, const char *domain) {
    g_autoptr(GUri) uri = g_uri_parse(origin, G_URI_FLAGS_NONE, NULL);
    g_autofree char *host = g_strconcat(".", g_uri_get_host(uri), NULL);
    g_autofree char *suffix = g_strconcat(*domain == '.' ? "" : ".", domain, NULL);
    return g_str_has_suffix(host, suffix);
}

/* A browser throws away a cookie for a domain that it is not on. Without one, it is for the site. */
static char *drop_origin_domain(const WpExchange *exchange, const char *value) {
    for (const char *at = strchr(value, ';'); at; at = strchr(at + 1, ';')) {
        const char *attribute = at + 1 + strspn(at + 1, " ");
        if (g_ascii_strncasecmp(attribute, "domain=", 7) != 0)
            continue;
        gsize length = strcspn(attribute, ";");
        g_autofree char *domain = g_strstrip(g_ascii_strdown(attribute + 7, (gssize)length - 7));
        if (is_in_domain(exchange->proxy->origin.origin, domain) && !is_in_domain(exchange->origin, domain))
            return g_strdup_printf("%.*s%s", (int)(at - value), value, attribute + length);
    }
    return NULL;
}

/* An origin that insists on plain HTTP for a page would send its reader round in a circle. */
static gboolean leads_to_same_request(const WpExchange *exchange, const char *location) {
    const char *target = location + origin_length(location);
    return (wp_request_method_is(&exchange->request, "GET") ||
            wp_request_method_is(&exchange->request, "HEAD")) &&
           g_str_equal(*target ? target : "/", exchange->path);
}

char *wp_addresses_for_reader(const WpExchange *exchange, const char *name, const char *value,
                              const char *site) {
    const WpHeader header = {name, value, strlen(name)};
    if (!wp_proxy_is_reverse(exchange->proxy))
        return NULL;
    if (wp_header_is(&header, "Location"))
        return replace_origins(exchange, value, "", site, !leads_to_same_request(exchange, value));
    if (wp_header_is(&header, "Content-Location"))
        return replace_origins(exchange, value, "", site, TRUE);
    if (wp_header_is(&header,
                     "Access-Control-Allow-Origin")) /* a grant to another scheme is not the site's */
        return replace_origins(exchange, value, "", site, FALSE);
    if (wp_header_is(&header, "Refresh"))
        return replace_origins(exchange, value, "url=", site, TRUE);
    if (wp_header_is(&header, "Link"))
        return replace_origins(exchange, value, "<", site, TRUE);
    return wp_header_is(&header, "Set-Cookie") ? drop_origin_domain(exchange, value) : NULL;
}

char *wp_addresses_for_origin(const WpExchange *exchange, const WpHeader *header) {
    if (!wp_proxy_is_reverse(exchange->proxy) || exchange->proxy->settings->origin.host == WP_HOST_KEEP ||
        !(wp_header_is(header, "Origin") || wp_header_is(header, "Referer") ||
          wp_header_is(header, "Destination")))
        return NULL;
    gsize length = origin_length(header->value);
    if (length != strlen(exchange->origin) ||
        g_ascii_strncasecmp(header->value, exchange->origin, length) != 0)
        return NULL;
    return g_strconcat(exchange->proxy->origin.origin, header->value + length, NULL);
}
