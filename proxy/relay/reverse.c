#include "proxy/relay/reverse.h"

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
    const char *own = exchange->context->upstream;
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
        if (is_in_domain(exchange->context->upstream, domain) && !is_in_domain(exchange->origin, domain))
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

static gboolean to_reader(const WpExchange *exchange, const WpHeader *header, const char *site,
                          char **changed) {
    const char *value = header->value;
    if (wp_header_is(header, "Location"))
        *changed = replace_origins(exchange, value, "", site, !leads_to_same_request(exchange, value));
    else if (wp_header_is(header, "Content-Location"))
        *changed = replace_origins(exchange, value, "", site, TRUE);
    else if (wp_header_is(header, "Access-Control-Allow-Origin"))
        *changed = replace_origins(exchange, value, "", site,
                                   FALSE); /* a grant to another scheme is not the site's */
    else if (wp_header_is(header, "Refresh"))
        *changed = replace_origins(exchange, value, "url=", site, TRUE);
    else if (wp_header_is(header, "Link"))
        *changed = replace_origins(exchange, value, "<", site, TRUE);
    else if (wp_header_is(header, "Set-Cookie"))
        *changed = drop_origin_domain(exchange, value);
    /* Other protocols on the origin's ports would take the reader past the proxy. */
    return !wp_header_is(header, "Alt-Svc");
}

/* By default these compress nothing for a proxy that announces itself. A server that is really a loop back to
 * us never answers below 500, so Via still finds the loop. */
static void note_software(const WpExchange *exchange, const WpResponse *response,
                          G_GNUC_UNUSED WpReply *reply) {
    WpProxiedSite *proxied = exchange->context->proxied;
    const char *software = proxied->origin_minds_via ? NULL : wp_response_header(response, "Server");
    if (software && response->status < 500 &&
        (g_str_has_prefix(software, "nginx") || g_str_has_prefix(software, "openresty") ||
         g_str_has_prefix(software, "Microsoft-IIS")))
        proxied->origin_minds_via = TRUE;
}

/* CGI makes no difference between "-" and "_". */
static gboolean is_forwarding_header(const WpHeader *header) {
    if (*header->name != 'X' && *header->name != 'x')
        return wp_header_is(header, "Forwarded");
    char name[16];
    g_strlcpy(name, header->name, sizeof name);
    g_strdelimit(name, "_", '-');
    return g_ascii_strncasecmp(name, "X-Forwarded-", 12) == 0 || g_ascii_strcasecmp(name, "X-Real-IP") == 0;
}

static gboolean to_origin(const WpExchange *exchange, const WpHeader *header, char **changed) {
    const WpContext *context = exchange->context;
    /* Origins compare these with Host. */
    if (!context->keeps_host && (wp_header_is(header, "Origin") || wp_header_is(header, "Referer") ||
                                 wp_header_is(header, "Destination"))) {
        gsize length = origin_length(header->value);
        if (length == strlen(exchange->origin) &&
            g_ascii_strncasecmp(header->value, exchange->origin, length) == 0)
            *changed = g_strconcat(context->upstream, header->value + length, NULL);
    }
    return !is_forwarding_header(header) ||
           (context->is_from_trusted_proxy && !wp_header_is(header, "X-Forwarded-For"));
}

/* A forward proxy adds none of these: they would tell every site its users' addresses. */
static void add_forwarding_headers(const WpExchange *exchange, const char *host, WpOnHeader on_header,
                                   void *data) {
    const WpRequest *request = &exchange->request;
    gboolean is_trusted = exchange->context->is_from_trusted_proxy;
    char *peer = exchange->connection->peer_text;
    if (!*peer)
        wp_address_format(&exchange->connection->peer, peer);
    g_autofree char *earlier = is_trusted ? wp_headers_join(&request->headers, "X-Forwarded-For") : NULL;
    g_autofree char *chain = earlier ? g_strconcat(earlier, ", ", peer, NULL) : NULL;
    on_header("X-Forwarded-For", chain ? chain : peer, data);
    if (!exchange->context->keeps_host) /* the origin is to see a request for its own address */
        return;
    if (!is_trusted || !wp_request_header(request, "X-Forwarded-Proto"))
        on_header("X-Forwarded-Proto", wp_origin_scheme(exchange->origin), data);
    if (!is_trusted || !wp_request_header(request, "X-Forwarded-Host"))
        on_header("X-Forwarded-Host", host, data);
}

static void fail(WpExchange *exchange, const WpTransfer *transfer, CURLcode result,
                 G_GNUC_UNUSED gboolean may_retry) {
    const char *name = wp_settings_of(exchange)->name;
    g_autofree char *setting = name ? g_strdup_printf("the origin of [site %s]", name) : g_strdup("--origin");
    wp_note_origin(exchange, 0);
    /* The detail names the origin's own address, which is for the owner alone. */
    wp_exchange_refuse(exchange, result == CURLE_OPERATION_TIMEDOUT ? 504 : 502,
                       "the site's server gave no answer: %s", curl_easy_strerror(result));
    wp_loop_warn(exchange->loop, "no answer from the origin %s: %s; start it, or correct %s%s",
                 exchange->context->upstream, *transfer->error ? transfer->error : curl_easy_strerror(result),
                 setting, result == CURLE_PEER_FAILED_VERIFICATION ? " or origin.ca_file" : "");
}

const WpRelayRules wp_reverse_rules = {to_origin,     to_reader, add_forwarding_headers,
                                       note_software, NULL,      fail};
