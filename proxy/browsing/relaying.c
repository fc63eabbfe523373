#include "proxy/browsing/relaying.h"

#include "proxy/browsing/private_network.h"
#include "proxy/relay/tunnel.h"

#define UNVERIFIED_SECONDS 600
#define UNREACHED_SECONDS 10

typedef struct {
    WpLoop *loop;
    char *host;
    gboolean is_now_tunnelled;
} Reconnection;

gboolean wp_browsing_ignores(const WpProxy *proxy, const char *origin) {
    return proxy->settings->browsing.hosts && wp_hosts_ignores(proxy->settings->browsing.hosts, origin);
}

const char *wp_browsing_refusal(const WpExchange *exchange, const WpTransfer *transfer) {
    WpHosts *hosts = exchange->proxy->settings->browsing.hosts;
    if (!hosts)
        return NULL;
    const char *remote = NULL;
    WpAddress address;
    curl_easy_getinfo(transfer->easy, CURLINFO_PRIMARY_IP, &remote);
    if (!remote || !wp_address_parse(&address, remote))
        return "the site's address is unknown";
    return wp_private_network_refusal(hosts, &exchange->request, exchange->origin, &address);
}

static gboolean opens_page(const WpRequest *request) {
    return wp_value_is(wp_request_header(request, "Sec-Fetch-Dest"), "document");
}

/* A tunnel hides who asks, so none is opened to a port where something else than HTTPS may listen. */
static guint seconds_to_tunnel(const WpExchange *exchange, const WpTransfer *transfer, CURLcode result) {
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        return wp_browsing_refusal(exchange, transfer) ? 0 : UNVERIFIED_SECONDS;
    g_autoptr(GUri) uri = g_uri_parse(exchange->origin, G_URI_FLAGS_NONE, NULL);
    if (!uri || g_uri_get_port(uri) >= 0 || transfer->refusal)
        return 0;
    if (result == CURLE_SSL_CONNECT_ERROR)
        return wp_browsing_refusal(exchange, transfer) ? 0 : UNREACHED_SECONDS;
    /* The browser may have chosen HTTPS itself, and falls back only after a failure of its own. */
    return result == CURLE_COULDNT_CONNECT && opens_page(&exchange->request) ? UNREACHED_SECONDS : 0;
}

/* After a redirect, Firefox no longer falls back to HTTP; after a 502 it does, and Chromium does not. */
static void have_it_asked_again(WpExchange *exchange) {
    const WpRequest *request = &exchange->request;
    const char *agent = wp_request_header(request, "User-Agent");
    gboolean reloads =
        agent && strstr(agent, "Firefox/") && opens_page(request) && wp_request_method_is(request, "GET");
    g_autofree char *again = g_strconcat(exchange->origin, exchange->path, NULL);
    wp_exchange_refuse(exchange, reloads ? 502 : 307,
                       "this site cannot be opened; reload, and it is tunnelled");
    wp_reply_add_header(exchange->reply, reloads ? "Refresh" : "Location", reloads ? "0" : again);
}

gboolean wp_browsing_hand_back(WpExchange *exchange, const WpTransfer *transfer, CURLcode result) {
    WpHosts *hosts = exchange->proxy->settings->browsing.hosts;
    guint seconds =
        hosts && exchange->connection->certificate ? seconds_to_tunnel(exchange, transfer, result) : 0;
    if (!seconds || !wp_hosts_tunnel_for(hosts, exchange->origin, seconds))
        return FALSE;
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        wp_loop_complain(exchange->loop,
                         "%s is left to the browser, and not read: %s; to read it, name its authority in "
                         "origin.ca_file",
                         exchange->origin, transfer->error);
    g_autofree char *host = wp_host_of(exchange->origin);
    if (host)
        wp_browsing_reconnect(exchange->loop, host, TRUE);
    exchange->connection->is_outdated = TRUE;
    have_it_asked_again(exchange);
    return TRUE;
}

static gboolean is_on_host(const char *origin, const void *host) {
    g_autofree char *its_host = wp_host_of(origin);
    return g_strcmp0(its_host, host) == 0;
}

static void reconnect(void *data) {
    g_autofree Reconnection *order = data;
    (order->is_now_tunnelled ? wp_connections_end_opened : wp_tunnels_end)(order->loop, is_on_host,
                                                                           order->host);
    g_free(order->host);
}

void wp_browsing_reconnect(const WpLoop *loop, const char *host, gboolean is_now_tunnelled) {
    for (guint i = 0; i < loop->team->len; i++) {
        Reconnection order = {loop->team->pdata[i], g_strdup(host), is_now_tunnelled};
        wp_poller_post(order.loop->events, reconnect, g_memdup2(&order, sizeof order));
    }
}
