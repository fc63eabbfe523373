#include "proxy/router.h"

#include "core/never_stored.h"
#include "proxy/admission.h"
#include "proxy/browsing/peer.h"
#include "proxy/browsing/relaying.h"
#include "proxy/endpoints/endpoints.h"
#include "proxy/endpoints/pac.h"
#include "proxy/outsiders.h"
#include "proxy/relay/connect.h"
#include "proxy/relay/relay.h"
#include "proxy/relay/websocket.h"

#define NO_SUCH_SITE G_MAXUINT32

/* "scheme://authority" in WpUrl's form, or NULL. */
static char *origin_from(const char *scheme, const char *authority) {
    g_autofree char *text = g_strconcat(scheme, "://", authority, "/", NULL);
    g_auto(WpUrl) url = {0};
    return wp_url_parse(&url, NULL, text) && g_str_equal(url.path, "/") ? g_steal_pointer(&url.origin) : NULL;
}

/* Sets `host` and `path`, and `origin` if the target is absolute. */
static gboolean split_target(WpExchange *exchange) {
    const char *target = exchange->request.target;
    if (*target == '/' || (g_str_equal(target, "*") && wp_request_method_is(&exchange->request, "OPTIONS"))) {
        exchange->host = g_strdup(wp_request_header(&exchange->request, "Host"));
        if (exchange->host)
            g_strchomp(exchange->host);
        exchange->path = g_strdup(target);
        return TRUE;
    }
    const char *slashes = strstr(target, "://");
    if (!slashes)
        return FALSE;
    const char *authority = slashes + 3;
    const char *rest = authority + strcspn(authority, "/?#");
    g_autofree char *scheme = g_strndup(target, (gsize)(slashes - target));
    exchange->host = g_strndup(authority, (gsize)(rest - authority));
    if (!*rest && wp_request_method_is(&exchange->request, "OPTIONS"))
        exchange->path = g_strdup("*");
    else
        exchange->path = g_strconcat(*rest == '/' ? "" : "/", rest, NULL);
    exchange->origin = origin_from(scheme, exchange->host);
    return exchange->origin != NULL;
}

/* Links are written with the site's own address, never with a Host that anyone could choose and a cache
 * then keep. But a site on this machine is also "localhost", where its script must be same-origin too. */
static void name_reverse_site(WpExchange *exchange) {
    const char *site = exchange->proxy->site.origin;
    g_clear_pointer(&exchange->origin, g_free);
    exchange->names_site =
        !exchange->host || g_ascii_strcasecmp(exchange->host, wp_origin_authority(site)) == 0;
    if (!exchange->names_site && wp_origin_is_loopback(site)) {
        g_autofree char *named = origin_from(g_uri_peek_scheme(site), exchange->host);
        exchange->names_site = named && wp_origin_is_loopback(named);
        if (exchange->names_site && g_str_equal(strrchr(named, ':'), strrchr(site, ':')))
            exchange->origin = g_steal_pointer(&named);
    }
    if (!exchange->origin)
        exchange->origin = g_strdup(site);
}

/* A name could be a stranger's, pointed at this machine so that their scripts can read our pages. */
static gboolean names_this_machine(const char *origin) {
    WpAddress address;
    return wp_origin_is_loopback(origin) || wp_address_parse(&address, wp_origin_authority(origin));
}

/* Inside an opened tunnel, the site is the one that CONNECT named and that we vouched for. */
static gboolean name_opened_site(WpExchange *exchange) {
    g_free(exchange->origin);
    exchange->origin = g_strdup(exchange->connection->opened_origin);
    g_autofree char *named =
        exchange->host ? origin_from(g_uri_peek_scheme(exchange->origin), exchange->host) : NULL;
    if (exchange->host && g_strcmp0(named, exchange->origin) != 0)
        wp_exchange_refuse(exchange, 421, "this connection is for %s alone", exchange->origin);
    return !exchange->reply;
}

/* Browsers send no proxy password with a request that goes straight to the proxy. */
static void route_direct(WpExchange *exchange) {
    const WpProxy *proxy = exchange->proxy;
    exchange->origin = exchange->host ? origin_from("http", exchange->host) : NULL;
    exchange->is_own_origin = TRUE;
    gboolean is_own_name = exchange->origin && names_this_machine(exchange->origin);
    gboolean may_have_any_name = exchange->origin && !wp_address_is_loopback(&proxy->listener.address);
    /* Under browse, a page could have the proxy ask itself. */
    if (proxy->settings->browsing.hosts)
        wp_exchange_refuse(exchange, 421, "this proxy is for the browser that wornpath browse has opened");
    else if (g_str_equal(exchange->path, WP_PAC_PATH) && (is_own_name || may_have_any_name))
        wp_pac_endpoint(exchange);
    else if (!is_own_name || *proxy->settings->forward.credentials)
        wp_exchange_refuse(
            exchange, 421,
            "this is a forward proxy; set it as your browser's proxy and open http://" WP_OWN_HOST "/");
}

static gboolean name_forward_site(WpExchange *exchange) {
    if (!exchange->connection->opened_origin && !exchange->origin)
        route_direct(exchange);
    else if (exchange->connection->opened_origin ? name_opened_site(exchange)
                                                 : wp_admission_check_password(exchange))
        exchange->is_own_origin = g_str_equal(wp_origin_authority(exchange->origin), WP_OWN_HOST);
    return !exchange->reply;
}

const char *wp_exchange_site_folder(const WpExchange *exchange) {
    return wp_proxy_is_reverse(exchange->proxy) ? exchange->proxy->site_folder : "/";
}

/* Every user of this machine can connect to loopback, and browse holds one person's history. */
static gboolean check_user(WpExchange *exchange) {
    if (exchange->proxy->settings->browsing.hosts && !wp_peer_is_this_user(exchange->connection->fd))
        wp_exchange_refuse(exchange, 403, "this proxy is for the user who ran wornpath browse");
    return !exchange->reply;
}

void wp_route(WpExchange *exchange) {
    gboolean is_reverse = wp_proxy_is_reverse(exchange->proxy);
    if (!is_reverse && !exchange->connection->opened_origin &&
        !(wp_admission_check_address(exchange) && check_user(exchange)))
        return;
    if (wp_request_method_is(&exchange->request, "CONNECT")) {
        if (is_reverse || exchange->connection->opened_origin)
            wp_exchange_refuse(exchange, 501, "no tunnel is opened from here");
        else if (wp_admission_check_password(exchange))
            wp_connect_begin(exchange);
        return;
    }
    if (!split_target(exchange)) {
        wp_exchange_refuse(exchange, 400,
                           "the target is neither a path nor an http(s) address without credentials");
        return;
    }
    if (is_reverse)
        name_reverse_site(exchange);
    else if (!name_forward_site(exchange))
        return;

    const char *folder = wp_exchange_site_folder(exchange);
    const char *in_folder = g_str_has_prefix(exchange->path, folder) ? exchange->path + strlen(folder) : "";
    if (g_str_has_prefix(in_folder, WP_ENDPOINT_FOLDER) && !exchange->is_own_origin &&
        wp_browsing_ignores(exchange->proxy, exchange->origin))
        in_folder = "";
    if (g_str_has_prefix(in_folder, WP_ENDPOINT_FOLDER "search?"))
        wp_meter_add(&exchange->loop->meter, WP_METER_SEARCHES, 1);
    if (g_str_has_prefix(in_folder, WP_ENDPOINT_FOLDER))
        wp_endpoints_begin(exchange, in_folder + strlen(WP_ENDPOINT_FOLDER));
    else if (exchange->is_own_origin)
        wp_endpoints_begin_own(exchange);
    else if (wp_websocket_is_asked(&exchange->request))
        wp_websocket_begin(exchange);
    else
        wp_relay_begin(exchange);
}

static gboolean parse_address(const WpExchange *exchange, const char *text, WpUrl *url) {
    const char *path = g_str_has_prefix(text, exchange->origin) ? text + strlen(exchange->origin) : text;
    if (wp_url_take_plain(url, exchange->origin, path))
        return TRUE;
    g_autofree char *absolute = *text == '/' ? g_strconcat(exchange->origin, text, NULL) : NULL;
    return wp_url_parse(url, NULL, absolute ? absolute : text);
}

gboolean wp_exchange_referrer_url(const WpExchange *exchange, const char *text, WpUrl *url) {
    const WpProxy *proxy = exchange->proxy;
    g_auto(WpUrl) parsed = {0};
    if (!text || !parse_address(exchange, text, &parsed) || wp_path_is_never_stored(parsed.path) ||
        wp_browsing_ignores(proxy, parsed.origin))
        return FALSE;
    if (wp_proxy_is_reverse(proxy) && !g_str_equal(parsed.origin, proxy->site.origin)) {
        gboolean is_alias =
            g_str_equal(parsed.origin, exchange->origin) ||
            (exchange->host && g_ascii_strcasecmp(wp_origin_authority(parsed.origin), exchange->host) == 0);
        if (!is_alias)
            return FALSE;
        g_free(parsed.origin);
        parsed.origin = g_strdup(proxy->site.origin);
    }
    if (!g_str_has_prefix(parsed.path, wp_exchange_site_folder(exchange)))
        return FALSE;
    *url = parsed;
    parsed = (WpUrl){0};
    return TRUE;
}

gboolean wp_exchange_page_url(const WpExchange *exchange, const char *text, WpUrl *url) {
    if (!wp_exchange_referrer_url(exchange, text, url))
        return FALSE;
    if (wp_proxy_is_reverse(exchange->proxy) || exchange->is_own_origin ||
        g_str_equal(url->origin, exchange->origin))
        return TRUE;
    wp_url_clear(url);
    return FALSE;
}

WpAudience wp_exchange_audience(const WpExchange *exchange, const WpMap *map) {
    const WpProxy *proxy = exchange->proxy;
    /* In forward mode a site's scripts can read whatever is served on its origin. */
    gboolean is_the_user =
        proxy->settings->privacy.single_user && (exchange->names_site || exchange->is_own_origin) &&
        wp_address_is_loopback(&exchange->connection->peer); /* it may be older than a reload */
    WpAudience audience = {.clearance = is_the_user           ? WP_VISIBILITY_UNLISTED
                                        : exchange->is_member ? WP_VISIBILITY_MEMBERS
                                                              : WP_VISIBILITY_PUBLIC};
    if (!exchange->is_own_origin) {
        const WpMapSite *site = wp_map_find_site(
            map, wp_proxy_is_reverse(proxy) ? &proxy->site : &(WpUrl){exchange->origin, "/", NULL});
        audience.site = site && wp_outsiders_may_see(exchange, site) ? site->id : NO_SUCH_SITE;
    }
    return audience;
}
