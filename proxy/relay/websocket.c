#include "proxy/relay/websocket.h"

#include "proxy/browsing/relaying.h"
#include "proxy/relay/inbound.h"
#include "proxy/relay/relay.h"
#include "proxy/relay/tunnel.h"

/* A whole TLS record, so that none is left half read where epoll cannot see it. */
#define PIECE_BYTES (16 * 1024)

typedef struct {
    WpExchange *exchange;
    WpTransfer *transfer;
    int fd; /* -1 unless watched */
    GString *unsent, *received;
    WpResponse response;
    gint64 begun_at;
} Handshake;

gboolean wp_websocket_is_asked(const WpRequest *request) {
    return wp_headers_list_has(&request->headers, "Upgrade", "websocket") &&
           wp_headers_list_has(&request->headers, "Connection", "upgrade") &&
           wp_request_method_is(request, "GET") && !wp_request_has_body(request) &&
           !g_str_equal(request->version, "HTTP/1.0");
}

void wp_websocket_fields(WpOnField on_field, void *data) {
    on_field("Connection", "Upgrade", data);
    on_field("Upgrade", "websocket", data);
}

static void stop_watching(Handshake *handshake) {
    if (handshake->fd >= 0)
        wp_poller_unwatch(handshake->exchange->loop->events, handshake->fd);
    handshake->fd = -1;
}

static void fail(Handshake *handshake, CURLcode result) {
    stop_watching(handshake);
    wp_outbound_refuse(handshake->exchange, handshake->transfer, result);
    g_clear_pointer(&handshake->transfer, wp_transfer_free);
}

static CURLcode send_request(Handshake *handshake) {
    CURLcode result = CURLE_OK;
    for (size_t sent = 0; result == CURLE_OK && handshake->unsent->len > 0; sent = 0) {
        result =
            curl_easy_send(handshake->transfer->easy, handshake->unsent->str, handshake->unsent->len, &sent);
        g_string_erase(handshake->unsent, 0, (gssize)sent);
    }
    return result;
}

static CURLcode receive_head(Handshake *handshake) {
    GString *received = handshake->received;
    gsize most_bytes = handshake->exchange->proxy->settings->limits.header_size;
    while (!handshake->response.is_complete) {
        const char *line_end = memchr(received->str, '\n', received->len);
        if (line_end) {
            gssize length = line_end + 1 - received->str;
            if (!wp_response_add_line(&handshake->response, received->str, (gsize)length, most_bytes))
                return CURLE_WEIRD_SERVER_REPLY;
            g_string_erase(received, 0, length);
            continue;
        }
        char piece[PIECE_BYTES];
        size_t length = 0;
        CURLcode result = curl_easy_recv(handshake->transfer->easy, piece, sizeof piece, &length);
        if (result != CURLE_OK || length == 0 || received->len > most_bytes)
            return result ? result : CURLE_GOT_NOTHING;
        g_string_append_len(received, piece, (gssize)length);
    }
    return CURLE_OK;
}

static void on_ready(int fd, G_GNUC_UNUSED guint32 ready, void *data) {
    Handshake *handshake = data;
    CURLcode result = send_request(handshake);
    if (result == CURLE_OK)
        result = receive_head(handshake);
    if (result == CURLE_AGAIN) {
        handshake->fd = fd;
        wp_poller_watch(handshake->exchange->loop->events, fd, handshake->unsent->len ? EPOLLOUT : EPOLLIN,
                        on_ready, handshake);
    } else if (result == CURLE_OK) {
        stop_watching(handshake);
        wp_exchange_wake(handshake->exchange);
    } else {
        fail(handshake, result);
    }
}

static void on_connected(void *data, CURLcode result) {
    Handshake *handshake = data;
    if (result != CURLE_OK) {
        fail(handshake, result);
        return;
    }
    const char *refusal = wp_browsing_refusal(handshake->exchange, handshake->transfer);
    if (refusal) {
        wp_exchange_refuse(handshake->exchange, 403, "%s", refusal);
        g_clear_pointer(&handshake->transfer, wp_transfer_free);
    } else {
        on_ready(wp_transfer_socket(handshake->transfer), 0, handshake);
    }
}

static void close_upgraded(void *upgrade) {
    MHD_upgrade_action(upgrade, MHD_UPGRADE_ACTION_CLOSE);
}

static void on_upgraded(void *data, G_GNUC_UNUSED struct MHD_Connection *mhd, G_GNUC_UNUSED void *context,
                        const char *early, size_t early_length, MHD_socket client,
                        struct MHD_UpgradeResponseHandle *upgrade) {
    Handshake *handshake = data;
    WpExchange *exchange = handshake->exchange;
    wp_connection_give_to_tunnel(exchange->connection);
    wp_tunnel_open(exchange->loop, &(WpTunnelPlan){
                                       .client = client,
                                       .upstream = g_steal_pointer(&handshake->transfer),
                                       .from_client = early,
                                       .from_client_length = early_length,
                                       .to_client = handshake->received->str,
                                       .to_client_length = handshake->received->len,
                                       .close_client = close_upgraded,
                                       .data = upgrade,
                                   });
}

static void answer(WpExchange *exchange) {
    Handshake *handshake = exchange->state;
    if (!handshake->response.is_complete)
        return;
    if (handshake->response.status != MHD_HTTP_SWITCHING_PROTOCOLS) {
        /* A refusal has a body, which libcurl must frame: so ask again, as a GET allows. */
        wp_relay_begin(exchange);
        return;
    }
    if (!wp_headers_list_has(&handshake->response.headers, "Upgrade", "websocket")) {
        wp_exchange_refuse(exchange, 502, "the site switches to another protocol than WebSocket");
        return;
    }
    WpReply *reply = MHD_create_response_for_upgrade(on_upgraded, handshake);
    wp_reply_add_header(reply, "Upgrade", "websocket");
    wp_inbound_fields(exchange, &handshake->response, &(WpPageChange){0}, reply);
    wp_exchange_reply(exchange, MHD_HTTP_SWITCHING_PROTOCOLS, reply);
}

static void tick(WpExchange *exchange, gint64 now) {
    Handshake *handshake = exchange->state;
    if (handshake->transfer && !handshake->response.is_complete &&
        now - handshake->begun_at >= (gint64)exchange->proxy->settings->origin.timeout * 1000)
        fail(handshake, CURLE_OPERATION_TIMEDOUT);
}

static void handshake_free(void *state) {
    Handshake *handshake = state;
    stop_watching(handshake);
    g_clear_pointer(&handshake->transfer, wp_transfer_free);
    g_string_free(handshake->unsent, TRUE);
    g_string_free(handshake->received, TRUE);
    wp_response_clear(&handshake->response);
    g_free(handshake);
}

static void write_field(const char *name, const char *value, void *head) {
    g_string_append_printf(head, "%s: %s\r\n", name, value);
}

void wp_websocket_begin(WpExchange *exchange) {
    static const WpJob job = {.answer = answer, .tick = tick, .free = handshake_free};
    if (!wp_outbound_may_leave(exchange))
        return;
    Handshake *handshake = g_new0(Handshake, 1);
    *handshake = (Handshake){.exchange = exchange,
                             .fd = -1,
                             .unsent = g_string_new(""),
                             .received = g_string_new(""),
                             .begun_at = wp_poller_now(exchange->loop->events)};
    g_string_printf(handshake->unsent, "GET %s HTTP/1.1\r\n", exchange->path);
    wp_outbound_fields(exchange, FALSE, write_field, handshake->unsent);
    wp_websocket_fields(write_field, handshake->unsent);
    g_string_append(handshake->unsent, "\r\n");
    wp_exchange_assign(exchange, &job, handshake);
    handshake->transfer = wp_transfer_new(exchange->shift->upstream, wp_outbound_origin(exchange), TRUE);
    wp_transfer_start(handshake->transfer, on_connected, handshake);
}
