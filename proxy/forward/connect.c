#include "proxy/forward/connect.h"

#include <errno.h>
#include <fcntl.h>

#include "proxy/forward/authority.h"
#include "proxy/http/connection.h"
#include "proxy/relay/headers.h"
#include "site/hosts.h"

#define ESTABLISHED "HTTP/1.1 200 Connection established\r\n\r\n"

typedef struct {
    WpTransfer *transfer;
    gboolean is_connected;
    WpCertificate *certificate; /* instead, for a host that is opened */
    WpUrl site;                 /* empty for a target that no page could have */
} Connect;

static void note_address(const WpExchange *exchange, const Connect *connect) {
    WpHosts *hosts = wp_settings_of(exchange)->browsing.hosts;
    const char *remote = NULL;
    WpAddress address;
    curl_easy_getinfo(connect->transfer->easy, CURLINFO_PRIMARY_IP, &remote);
    if (hosts && connect->site.origin && remote && wp_address_parse(&address, remote))
        wp_hosts_note_address(hosts, connect->site.origin, &address);
}

static void on_connected(void *data, CURLcode result) {
    WpExchange *exchange = data;
    Connect *connect = exchange->state;
    connect->is_connected = result == CURLE_OK;
    if (!connect->is_connected) {
        wp_transfer_failed(exchange, connect->transfer, result, FALSE);
        return;
    }
    note_address(exchange, connect);
    wp_exchange_wake(exchange);
}

/* libmicrohttpd cannot upgrade with a 200, so the tunnel takes a copy of the socket and the original is
 * closed unanswered. */
static void answer(WpExchange *exchange) {
    Connect *connect = exchange->state;
    if (!connect->is_connected && !connect->certificate)
        return;
    int client = fcntl(exchange->connection->fd, F_DUPFD_CLOEXEC, 0);
    if (client < 0) {
        wp_exchange_refuse(exchange, 503, "cannot open a tunnel: %s", g_strerror(errno));
        return;
    }
    exchange->is_handed_over = TRUE;
    if (connect->certificate) {
        /* If even this does not fit the socket, the client is not reading, and its handshake times out. */
        send(client, ESTABLISHED, strlen(ESTABLISHED), MSG_NOSIGNAL);
        wp_connection_open_tunnel(exchange->connection, client, exchange->request.target,
                                  g_steal_pointer(&connect->certificate));
        return;
    }
    wp_tunnel_open(exchange->loop, &(WpTunnelPlan){.client = client,
                                                   .upstream = g_steal_pointer(&connect->transfer),
                                                   .to_client = ESTABLISHED,
                                                   .to_client_length = strlen(ESTABLISHED),
                                                   .origin = connect->site.origin});
}

static void connect_free(void *state) {
    Connect *connect = state;
    g_clear_pointer(&connect->transfer, wp_transfer_free);
    g_clear_pointer(&connect->certificate, wp_certificate_unref);
    wp_url_clear(&connect->site);
    g_free(connect);
}

static gboolean port_is_allowed(WpExchange *exchange, int port) {
    const GArray *ports = wp_settings_of(exchange)->forward.connect_ports;
    if (ports->len == 0 && wp_settings_of(exchange)->browsing.hosts)
        return TRUE;
    for (guint i = 0; i < ports->len; i++)
        if (g_array_index(ports, guint, i) == (guint)port)
            return TRUE;
    wp_exchange_refuse(exchange, 403,
                       "no tunnel may reach port %d; to allow it, add it to forward.connect_ports "
                       "(and a private address to forward.allow_destinations)",
                       port);
    return FALSE;
}

static gboolean is_to_be_opened(const WpSettings *settings, const char *host, const char *origin) {
    WpHosts *hosts = settings->browsing.hosts;
    for (char **listed = settings->forward.intercept; *listed; listed++)
        if (g_pattern_match_simple(*listed, host) || g_str_equal(host, WP_OWN_HOST))
            return !(hosts && origin && wp_hosts_tunnels(hosts, origin));
    return FALSE;
}

void wp_connect_begin(WpExchange *exchange) {
    static const WpJob job = {.answer = answer, .free = connect_free};
    /* The scheme only makes libcurl connect without speaking TLS itself. */
    g_autofree char *url = g_strconcat("http://", exchange->request.target, NULL);
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);
    if (!uri || g_uri_get_port(uri) < 0 || strpbrk(exchange->request.target, "/?#@") ||
        wp_request_has_body(&exchange->request)) {
        wp_exchange_refuse(exchange, 400, "CONNECT takes HOST:PORT, and no body");
        return;
    }
    g_autofree char *host = g_ascii_strdown(g_uri_get_host(uri), -1);
    if (!g_str_equal(host, WP_OWN_HOST) && !port_is_allowed(exchange, g_uri_get_port(uri)))
        return;
    Connect *connect = g_new0(Connect, 1);
    wp_exchange_assign(exchange, &job, connect);
    g_autofree char *site = g_strconcat("https://", exchange->request.target, NULL);
    if (!wp_url_parse(&connect->site, NULL, site))
        connect->site = (WpUrl){0};
    if (is_to_be_opened(wp_settings_of(exchange), host, connect->site.origin)) {
        if (!connect->site.origin ||
            !(connect->certificate = wp_authority_issue(exchange->context->proxy->authority, host)))
            wp_exchange_refuse(exchange, 400, "no certificate can be made for this host");
        return;
    }
    if (g_str_equal(host, WP_OWN_HOST)) {
        wp_exchange_refuse(exchange, 403,
                           "the proxy's own pages have HTTPS only with forward.intercept; use http://");
        return;
    }
    connect->transfer =
        wp_transfer_new(wp_upstream_of(exchange), url, wp_settings_of(exchange)->origin.timeout, TRUE);
    wp_transfer_start(connect->transfer, on_connected, exchange);
}
