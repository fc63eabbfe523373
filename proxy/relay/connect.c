#include "proxy/relay/connect.h"

#include <errno.h>
#include <fcntl.h>

#include "proxy/relay/outbound.h"
#include "proxy/relay/tunnel.h"

#define ESTABLISHED "HTTP/1.1 200 Connection established\r\n\r\n"

typedef struct {
    WpTransfer *transfer;
    gboolean is_connected;
} Connect;

static void on_connected(void *data, CURLcode result) {
    WpExchange *exchange = data;
    Connect *connect = exchange->state;
    connect->is_connected = result == CURLE_OK;
    if (connect->is_connected)
        wp_exchange_wake(exchange);
    else
        wp_outbound_refuse(exchange, connect->transfer, result);
}

/* libmicrohttpd cannot upgrade with a 200, so the tunnel takes a copy of the socket and the original is
 * closed unanswered. */
static void answer(WpExchange *exchange) {
    Connect *connect = exchange->state;
    if (!connect->is_connected)
        return;
    int client = fcntl(exchange->connection->fd, F_DUPFD_CLOEXEC, 0);
    if (client < 0) {
        wp_exchange_refuse(exchange, 503, "cannot open a tunnel: %s", g_strerror(errno));
        return;
    }
    exchange->is_handed_over = TRUE;
    wp_tunnel_open(exchange->loop, &(WpTunnelPlan){.client = client,
                                                   .upstream = g_steal_pointer(&connect->transfer),
                                                   .to_client = ESTABLISHED,
                                                   .to_client_length = strlen(ESTABLISHED)});
}

static void connect_free(void *state) {
    Connect *connect = state;
    g_clear_pointer(&connect->transfer, wp_transfer_free);
    g_free(connect);
}

static gboolean port_is_allowed(WpExchange *exchange, int port) {
    const GArray *ports = exchange->proxy->settings->forward.connect_ports;
    for (guint i = 0; i < ports->len; i++)
        if (g_array_index(ports, guint, i) == (guint)port)
            return TRUE;
    wp_exchange_refuse(exchange, 403,
                       "no tunnel may reach port %d; to allow it, add it to forward.connect_ports "
                       "(and a private address to forward.allow_destinations)",
                       port);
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
    if (!port_is_allowed(exchange, g_uri_get_port(uri)))
        return;
    Connect *connect = g_new0(Connect, 1);
    wp_exchange_assign(exchange, &job, connect);
    connect->transfer = wp_transfer_new(exchange->loop->upstream, url, TRUE);
    wp_transfer_start(connect->transfer, on_connected, exchange);
}
