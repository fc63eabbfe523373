#include "proxy/forward/forward.h"

#include <gio/gio.h>
#include <jansson.h>
#include <sodium.h>

#include "core/version.h"
#include "proxy/endpoints/endpoints.h"
#include "proxy/forward/browse.h"
#include "proxy/forward/connect.h"
#include "proxy/forward/start_page.h"
#include "proxy/relay/relay.h"

static void add_via(G_GNUC_UNUSED const WpExchange *exchange, const WpResponse *response, WpReply *reply) {
    wp_reply_add_header(reply, "Via", response->is_http_1_0 ? "1.0 " WP_AGENT_NAME : "1.1 " WP_AGENT_NAME);
}

static void fail(WpExchange *exchange, const WpTransfer *transfer, CURLcode result, gboolean may_retry) {
    if (may_retry && wp_browsing_hand_back(exchange, transfer, result))
        return;
    wp_note_origin(exchange, 0);
    wp_exchange_refuse(exchange, result == CURLE_OPERATION_TIMEDOUT ? 504 : 502,
                       "the site gave no answer: %s",
                       *transfer->error ? transfer->error : curl_easy_strerror(result));
}

/* No forwarding headers are added: they would tell every site its users' addresses. */
static const WpRelayRules rules = {.add_to_reader = add_via, .refusal = wp_browsing_refusal, .fail = fail};

/* The next three reply, and give FALSE, for a client that may not pass. */

static gboolean check_address(WpExchange *exchange) {
    const WpNetworks *allowed = wp_settings_of(exchange)->forward.allow_clients;
    gboolean password_suffices =
        *wp_settings_of(exchange)->forward.credentials && wp_networks_are_empty(allowed);
    if (password_suffices || wp_address_is_loopback(&wp_reader_of(exchange)->address) ||
        wp_networks_contain(allowed, &wp_reader_of(exchange)->address))
        return TRUE;
    wp_exchange_refuse(exchange, 403,
                       "this address may not use the proxy; add its network to forward.allow_clients");
    return FALSE;
}

/* By their hashes, so that the time taken tells nothing, not even the length. */
static gboolean is_same_secret(const guint8 *given, gsize length, const char *expected) {
    guint8 hashes[2][crypto_generichash_BYTES];
    crypto_generichash(hashes[0], sizeof hashes[0], given, length, NULL, 0);
    crypto_generichash(hashes[1], sizeof hashes[1], (const guint8 *)expected, strlen(expected), NULL, 0);
    return sodium_memcmp(hashes[0], hashes[1], sizeof hashes[0]) == 0;
}

static gboolean check_password(WpExchange *exchange) {
    const char *expected = wp_settings_of(exchange)->forward.credentials;
    if (!*expected)
        return TRUE;
    const char *offered = wp_request_header(&exchange->request, "Proxy-Authorization");
    gsize length = 0;
    g_autofree guint8 *given =
        wp_value_is(offered, "Basic") ? g_base64_decode(offered + strlen("Basic"), &length) : NULL;
    if (given && is_same_secret(given, length, expected))
        return TRUE;
    wp_exchange_refuse(exchange, 407, "this proxy needs its user name and password");
    wp_reply_add_header(exchange->reply, "Proxy-Authenticate", "Basic realm=\"wornpath\", charset=\"UTF-8\"");
    return FALSE;
}

/* Every user of this machine can connect to loopback, and browse holds one person's history. */
static gboolean check_user(WpExchange *exchange) {
    if (wp_settings_of(exchange)->browsing.hosts && !wp_peer_is_this_user(exchange->connection->fd))
        wp_exchange_refuse(exchange, 403, "this proxy is for the user who ran wornpath browse");
    return !exchange->reply;
}

/* The proxy auto-configuration file names the address that was asked. */
static void send_pac(WpExchange *exchange) {
    json_t *hosts = json_pack("[s]", WP_OWN_HOST);
    for (char **host = wp_settings_of(exchange)->forward.intercept; *host; host++)
        json_array_append_new(hosts, json_string(*host));
    json_auto_t *settings =
        json_pack("{ss so}", "proxy", wp_origin_authority(exchange->origin), "hosts", hosts);
    g_autofree char *text = json_dumps(settings, JSON_ENSURE_ASCII);
    g_autoptr(GBytes) template = g_resources_lookup_data("/wornpath/templates/proxy.pac", 0, NULL);
    GString *script = g_string_new(g_bytes_get_data(template, NULL));
    g_string_replace(script, "SETTINGS", text, 1);
    wp_exchange_reply(exchange, 200, wp_reply_new("application/x-ns-proxy-autoconfig", "no-cache", script));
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
        exchange->host ? wp_origin_from(wp_origin_scheme(exchange->origin), exchange->host) : NULL;
    if (exchange->host && g_strcmp0(named, exchange->origin) != 0)
        wp_exchange_refuse(exchange, 421, "this connection is for %s alone", exchange->origin);
    return !exchange->reply;
}

/* For a request sent straight to the proxy, with which browsers send no proxy password. */
static gboolean name_proxy_itself(WpExchange *exchange) {
    const WpSettings *settings = wp_settings_of(exchange);
    exchange->origin = exchange->host ? wp_origin_from("http", exchange->host) : NULL;
    gboolean is_own_name = exchange->origin && names_this_machine(exchange->origin);
    gboolean may_have_any_name =
        exchange->origin && !wp_address_is_loopback(&exchange->worker->handler->listener.address);
    /* Under browse, a page could have the proxy ask itself. */
    if (settings->browsing.hosts)
        wp_exchange_refuse(exchange, 421, "this proxy is for the browser that wornpath browse has opened");
    else if (g_str_equal(exchange->path, WP_PAC_PATH) && (is_own_name || may_have_any_name))
        send_pac(exchange);
    else if (!is_own_name || *settings->forward.credentials)
        wp_exchange_refuse(
            exchange, 421,
            "this is a forward proxy; set it as your browser's proxy and open http://" WP_OWN_HOST "/");
    return !exchange->reply;
}

static void begin_own_page(WpExchange *exchange) {
    const char *path = exchange->path;
    if (wp_settings_of(exchange)->browsing.hosts &&
        (g_str_equal(path, "/") || g_str_has_prefix(path, "/?"))) {
        if (wp_request_method_is(&exchange->request, "POST"))
            wp_start_page_take_form(exchange);
        else if (wp_takes_method(exchange, FALSE))
            wp_start_page_endpoint(exchange, path + strspn(path, "/?"));
    } else if (g_str_equal(path, "/")) {
        wp_endpoints_begin(exchange, "search");
    } else {
        wp_exchange_refuse(exchange, 404, "there is no such page on the proxy itself");
    }
}

static void route_request(WpExchange *exchange) {
    gboolean is_opened = exchange->connection->opened_origin != NULL;
    gboolean is_direct = !is_opened && !exchange->origin;
    if (!(is_direct ? name_proxy_itself : is_opened ? name_opened_site : check_password)(exchange))
        return;
    gboolean is_own = is_direct || g_str_equal(wp_origin_authority(exchange->origin), WP_OWN_HOST);
    WpReader *reader = wp_reader_of(exchange);
    reader->origin = exchange->context->upstream = exchange->origin;
    reader->stored_origin = is_own ? NULL : exchange->origin;
    reader->host = exchange->host;
    const char *endpoint = wp_endpoint_in(exchange);
    if (endpoint && (is_own || !wp_site_ignores(reader->site, exchange->origin)))
        wp_endpoints_begin(exchange, endpoint);
    else if (is_own)
        begin_own_page(exchange);
    else
        wp_relay_begin(exchange);
}

void wp_forward_route(WpExchange *exchange) {
    gboolean is_opened = exchange->connection->opened_origin != NULL;
    wp_give_to_site(exchange, exchange->context->proxy->proxied);
    exchange->context->rules = &rules;
    exchange->context->keeps_host = TRUE;
    if (!is_opened && !(check_address(exchange) && check_user(exchange)))
        return;
    if (!wp_request_method_is(&exchange->request, "CONNECT")) {
        if (wp_split_target(exchange))
            route_request(exchange);
    } else if (is_opened) {
        wp_exchange_refuse(exchange, 501, "no tunnel is opened from here");
    } else if (check_password(exchange)) {
        wp_connect_begin(exchange);
    }
}
