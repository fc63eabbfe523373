#include "proxy/http/tunnel.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#define PIECE_BYTES (64 * 1024)
#define PIECES_A_WAKE 8
/* Browsers keep idle tunnels open, and these must not hold up a shutdown. */
#define QUIET_WHILE_ENDING_MS 1000

#define WOULD_BLOCK (-1)
#define FAILED (-2)

typedef struct {
    int fd;
    CURL *easy;         /* reads and writes go through it, for the sake of TLS; NULL for the client */
    GByteArray *unsent; /* for this end */
    gboolean has_finished;
} End;

typedef struct {
    WpLoop *loop;
    WpTunnelPlan plan;
    End ends[2];
    GList in_queue;
    gint64 last_moved;
    char *origin;
    gboolean is_ending;
} Tunnel;

static gssize outcome_of_curl(CURLcode result, size_t length) {
    return result == CURLE_OK ? (gssize)length : result == CURLE_AGAIN ? WOULD_BLOCK : FAILED;
}

static gssize outcome_of_socket(gssize result) {
    return result >= 0 ? result : errno == EAGAIN ? WOULD_BLOCK : FAILED;
}

static gssize end_read(const End *end, void *buffer, gsize room) {
    if (!end->easy)
        return outcome_of_socket(recv(end->fd, buffer, room, MSG_DONTWAIT));
    size_t length = 0;
    CURLcode result = curl_easy_recv(end->easy, buffer, room, &length);
    return outcome_of_curl(result, length);
}

static gssize end_write(const End *end, const void *bytes, gsize length) {
    if (!end->easy)
        return outcome_of_socket(send(end->fd, bytes, length, MSG_DONTWAIT | MSG_NOSIGNAL));
    size_t written = 0;
    CURLcode result = curl_easy_send(end->easy, bytes, length, &written);
    return outcome_of_curl(result, written);
}

static void keep_unsent(End *end, const void *bytes, gsize length) {
    if (length > 0)
        end->unsent = g_byte_array_append(g_byte_array_sized_new((guint)length), bytes, (guint)length);
}

/* Writes what it can, and keeps the rest. */
static gboolean deliver(End *to, const guint8 *bytes, gsize length) {
    gssize written = 0;
    while (length > 0 && (written = end_write(to, bytes, length)) > 0) {
        bytes += written;
        length -= (gsize)written;
    }
    keep_unsent(to, bytes, length);
    return written != FAILED;
}

static gboolean pump(Tunnel *tunnel, End *from, End *to) {
    g_autoptr(GByteArray) unsent = g_steal_pointer(&to->unsent);
    if (unsent && !deliver(to, unsent->data, unsent->len))
        return FALSE;
    guint8 piece[PIECE_BYTES];
    for (int i = 0; i < PIECES_A_WAKE && !to->unsent && !from->has_finished; i++) {
        gssize length = end_read(from, piece, sizeof piece);
        if (length < 0)
            return length == WOULD_BLOCK;
        tunnel->last_moved = wp_loop_now(tunnel->loop);
        wp_loop_count(tunnel->loop, from->easy ? WP_COUNT_BYTES_DOWN : WP_COUNT_BYTES_UP, (guint64)length);
        from->has_finished = length == 0;
        if (from->has_finished)
            shutdown(to->fd, SHUT_WR);
        else if (!deliver(to, piece, (gsize)length))
            return FALSE;
    }
    return TRUE;
}

static void tunnel_close(Tunnel *tunnel) {
    g_queue_unlink(&tunnel->loop->tunnels, &tunnel->in_queue);
    for (int i = 0; i < 2; i++) {
        wp_poller_unwatch(tunnel->loop->poller, tunnel->ends[i].fd);
        g_clear_pointer(&tunnel->ends[i].unsent, g_byte_array_unref);
    }
    wp_transfer_free(tunnel->plan.upstream);
    if (tunnel->plan.close_client)
        tunnel->plan.close_client(tunnel->plan.data);
    else
        close(tunnel->plan.client);
    tunnel->loop->daemon_has_work = TRUE;
    g_free(tunnel->origin);
    g_free(tunnel);
}

static void on_ready(G_GNUC_UNUSED int fd, G_GNUC_UNUSED guint32 ready, void *data) {
    Tunnel *tunnel = data;
    End *ends = tunnel->ends;
    if (!pump(tunnel, &ends[0], &ends[1]) || !pump(tunnel, &ends[1], &ends[0]) ||
        (ends[0].has_finished && ends[1].has_finished)) {
        tunnel_close(tunnel);
        return;
    }
    for (int i = 0; i < 2; i++) {
        guint32 wanted =
            (ends[i].unsent ? EPOLLOUT : 0) | (ends[i].has_finished || ends[1 - i].unsent ? 0 : EPOLLIN);
        if (wanted)
            wp_poller_watch(tunnel->loop->poller, ends[i].fd, wanted, on_ready, tunnel);
        else /* epoll would report a hang-up again and again */
            wp_poller_unwatch(tunnel->loop->poller, ends[i].fd);
    }
}

void wp_tunnel_open(WpLoop *loop, const WpTunnelPlan *plan) {
    Tunnel *tunnel = g_new0(Tunnel, 1);
    tunnel->loop = loop;
    tunnel->plan = *plan;
    tunnel->origin = g_strdup(plan->origin);
    tunnel->ends[0] = (End){.fd = plan->client};
    tunnel->ends[1] = (End){.fd = wp_transfer_socket(plan->upstream), .easy = plan->upstream->easy};
    keep_unsent(&tunnel->ends[0], plan->to_client, plan->to_client_length);
    keep_unsent(&tunnel->ends[1], plan->from_client, plan->from_client_length);
    setsockopt(plan->client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    tunnel->last_moved = wp_loop_now(loop);
    tunnel->in_queue.data = tunnel;
    g_queue_push_tail_link(&loop->tunnels, &tunnel->in_queue);
    on_ready(plan->client, 0, tunnel);
}

void wp_tunnels_end(WpLoop *loop, WpOriginTest is_meant, const void *data) {
    for (const GList *item = loop->tunnels.head; item; item = item->next) {
        Tunnel *tunnel = item->data;
        tunnel->is_ending |= tunnel->origin && is_meant(tunnel->origin, data);
    }
}

void wp_tunnels_tick(WpLoop *loop) {
    gint64 now = wp_loop_now(loop);
    gint64 most_quiet = (gint64)loop->worker->handler->quiet_stream * 1000;
    if (loop->drain_until)
        most_quiet = now >= loop->drain_until ? 0 : QUIET_WHILE_ENDING_MS;
    for (const GList *item = loop->tunnels.head; item;) {
        Tunnel *tunnel = item->data;
        item = item->next;
        if (now - tunnel->last_moved >=
            (tunnel->is_ending ? MIN(most_quiet, QUIET_WHILE_ENDING_MS) : most_quiet))
            tunnel_close(tunnel);
    }
}
