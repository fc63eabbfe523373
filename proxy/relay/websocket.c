#include "proxy/relay/websocket.h"

#include "proxy/http/connection.h"

/* A whole TLS record, so that none is left half read where epoll cannot see it. */
#define PIECE_BYTES (16 * 1024)

typedef struct {
    WpUpgrade upgrade;
    void (*on_refusal)(WpExchange *exchange);
    int fd; /* -1 unless watched */
    GString *unsent;
    WpResponse response;
    gint64 begun_at;
} Handshake;

gboolean wp_websocket_is_asked(const WpRequest *request) {
    return wp_headers_list_has(&request->headers, "Upgrade", "websocket") &&
           wp_headers_list_has(&request->headers, "Connection", "upgrade") &&
           wp_request_method_is(request, "GET") && !wp_request_has_body(request) &&
           !g_str_equal(request->version, "HTTP/1.0");
}

void wp_websocket_headers(WpOnHeader on_header, void *data) {
    on_header("Connection", "Upgrade", data);
    on_header("Upgrade", "websocket", data);
}

static void stop_watching(Handshake *handshake) {
    if (handshake->fd >= 0)
        wp_poller_unwatch(handshake->upgrade.exchange->loop->poller, handshake->fd);
    handshake->fd = -1;
}

static void fail(Handshake *handshake, CURLcode result) {
    stop_watching(handshake);
    wp_transfer_failed(handshake->upgrade.exchange, handshake->upgrade.upstream, result, FALSE);
    g_clear_pointer(&handshake->upgrade.upstream, wp_transfer_free);
}

static CURLcode send_request(Handshake *handshake) {
    CURLcode result = CURLE_OK;
    for (size_t sent = 0; result == CURLE_OK && handshake->unsent->len > 0; sent = 0) {
        result = curl_easy_send(handshake->upgrade.upstream->easy, handshake->unsent->str,
                                handshake->unsent->len, &sent);
        g_string_erase(handshake->unsent, 0, (gssize)sent);
    }
    return result;
}

static CURLcode receive_headers(Handshake *handshake) {
    GString *received = handshake->upgrade.to_client;
    gsize most_bytes = wp_settings_of(handshake->upgrade.exchange)->limits.header_size;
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
        CURLcode result = curl_easy_recv(handshake->upgrade.upstream->easy, piece, sizeof piece, &length);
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
        result = receive_headers(handshake);
    if (result == CURLE_AGAIN) {
        handshake->fd = fd;
        wp_poller_watch(handshake->upgrade.exchange->loop->poller, fd,
                        handshake->unsent->len ? EPOLLOUT : EPOLLIN, on_ready, handshake);
    } else if (result == CURLE_OK) {
        stop_watching(handshake);
        wp_exchange_wake(handshake->upgrade.exchange);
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
    const WpRelayRules *rules = handshake->upgrade.exchange->context->rules;
    const char *refusal =
        rules->refusal ? rules->refusal(handshake->upgrade.exchange, handshake->upgrade.upstream) : NULL;
    if (refusal) {
        wp_exchange_refuse(handshake->upgrade.exchange, 403, "%s", refusal);
        g_clear_pointer(&handshake->upgrade.upstream, wp_transfer_free);
    } else {
        on_ready(wp_transfer_socket(handshake->upgrade.upstream), 0, handshake);
    }
}

static void answer(WpExchange *exchange) {
    Handshake *handshake = exchange->state;
    if (!handshake->response.is_complete)
        return;
    if (handshake->response.status != 101) {
        /* A refusal has a body, which libcurl must frame: so ask again, as a GET allows. */
        handshake->on_refusal(exchange);
        return;
    }
    if (!wp_headers_list_has(&handshake->response.headers, "Upgrade", "websocket")) {
        wp_exchange_refuse(exchange, 502, "the site switches to another protocol than WebSocket");
        return;
    }
    WpReply *reply = wp_reply_upgrade(&handshake->upgrade);
    wp_reply_add_header(reply, "Upgrade", "websocket");
    wp_headers_to_reader(exchange, &handshake->response, &(WpPageChange){0}, reply);
    wp_exchange_reply(exchange, 101, reply);
}

static void tick(WpExchange *exchange, gint64 now) {
    Handshake *handshake = exchange->state;
    if (handshake->upgrade.upstream && !handshake->response.is_complete &&
        now - handshake->begun_at >= (gint64)wp_settings_of(exchange)->origin.timeout * 1000)
        fail(handshake, CURLE_OPERATION_TIMEDOUT);
}

static void handshake_free(void *state) {
    Handshake *handshake = state;
    stop_watching(handshake);
    g_clear_pointer(&handshake->upgrade.upstream, wp_transfer_free);
    g_string_free(handshake->unsent, TRUE);
    g_string_free(handshake->upgrade.to_client, TRUE);
    wp_response_clear(&handshake->response);
    g_free(handshake);
}

static void write_header(const char *name, const char *value, void *head) {
    g_string_append_printf(head, "%s: %s\r\n", name, value);
}

void wp_websocket_begin(WpExchange *exchange, void (*on_refusal)(WpExchange *exchange)) {
    static const WpJob job = {.answer = answer, .tick = tick, .free = handshake_free};
    Handshake *handshake = g_new0(Handshake, 1);
    *handshake = (Handshake){.upgrade = {exchange, NULL, g_string_new("")},
                             .on_refusal = on_refusal,
                             .fd = -1,
                             .unsent = g_string_new(""),

                             .begun_at = wp_loop_now(exchange->loop)};
    g_string_printf(handshake->unsent, "GET %s HTTP/1.1\r\n", exchange->path);
    wp_headers_to_origin(exchange, FALSE, write_header, handshake->unsent);
    wp_websocket_headers(write_header, handshake->unsent);
    g_string_append(handshake->unsent, "\r\n");
    wp_exchange_assign(exchange, &job, handshake);
    handshake->upgrade.upstream = wp_transfer_new(wp_upstream_of(exchange), exchange->context->upstream,
                                                  wp_settings_of(exchange)->origin.timeout, TRUE);
    wp_transfer_start(handshake->upgrade.upstream, on_connected, handshake);
}
