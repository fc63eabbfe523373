#include "proxy/loop/loop.h"

#include <errno.h>
#include <unistd.h>

#include "core/error.h"
#include "ingest/threads.h"
#include "proxy/loop/connection.h"
#include "proxy/page/gzip_memo.h"
#include "proxy/page/offers.h"
#include "proxy/relay/tunnel.h"

#define TICK_MS 250
#define ACCEPTS_A_WAKE 64
#define COMPLAINT_MS 10000

typedef struct {
    WpLoop *loop;
    int fd;
    struct sockaddr_storage peer;
} Arrival;

typedef struct {
    WpLoop *loop;
    guint seconds;
} DrainOrder;

guint wp_loop_share(const WpLoop *loop, guint limit) {
    return (limit + loop->team->len - 1) / loop->team->len;
}

void wp_loop_complain(WpLoop *loop, const char *format, ...) {
    gint64 now = wp_poller_now(loop->events);
    if (loop->last_complaint && now - loop->last_complaint < COMPLAINT_MS)
        return;
    loop->last_complaint = now;
    va_list arguments;
    va_start(arguments, format);
    g_logv(G_LOG_DOMAIN, G_LOG_LEVEL_WARNING, format, arguments);
    va_end(arguments);
}

static void admit(void *data) {
    g_autofree Arrival *arrival = data;
    if (!arrival->loop->has_ended)
        wp_connection_admit(arrival->loop, arrival->fd, (const struct sockaddr *)&arrival->peer);
    else
        close(arrival->fd);
}

/* The first loop accepts for all: loops that race for one socket end up unevenly loaded. */
static void accept_connections(int listener, G_GNUC_UNUSED guint32 ready, void *data) {
    WpLoop *loop = data;
    for (int i = 0; i < ACCEPTS_A_WAKE; i++) {
        Arrival arrival = {0};
        socklen_t length = sizeof arrival.peer;
        arrival.fd =
            accept4(listener, (struct sockaddr *)&arrival.peer, &length, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (arrival.fd < 0) {
            if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
                wp_loop_complain(loop, "cannot accept connections: %s; raise the limit on open files",
                                 g_strerror(errno));
                wp_poller_unwatch(loop->events, listener); /* until the next tick */
            }
            return;
        }
        arrival.loop = loop->team->pdata[loop->turn++ % loop->team->len];
        if (arrival.loop == loop)
            admit(g_memdup2(&arrival, sizeof arrival));
        else
            wp_poller_post(arrival.loop->events, admit, g_memdup2(&arrival, sizeof arrival));
    }
}

static gboolean is_acceptor(const WpLoop *loop) {
    return loop == loop->team->pdata[0];
}

static void end_idle_shifts(WpLoop *loop) {
    for (guint i = loop->shifts->len - 1; i-- > 0;)
        if (wp_shift_is_idle(loop->shifts->pdata[i]))
            g_ptr_array_remove_index(loop->shifts, i);
}

static void tick(WpLoop *loop) {
    if (is_acceptor(loop) && !loop->drain_until)
        wp_poller_watch(loop->events, loop->shift->proxy->listener.fd, EPOLLIN, accept_connections, loop);
    wp_connections_tick(loop);
    wp_tunnels_tick(loop);
    end_idle_shifts(loop);
    wp_meter_set(&loop->meter, WP_METER_CONNECTIONS,
                 loop->idle.length + loop->busy.length + loop->tunnels.length);
    loop->daemon_has_work = TRUE; /* it has timeouts of its own */
}

static void note_daemon_ready(G_GNUC_UNUSED int fd, G_GNUC_UNUSED guint32 ready, void *data) {
    ((WpLoop *)data)->daemon_has_work = TRUE;
}

static void run_daemon(WpLoop *loop) {
    if (!loop->daemon_has_work)
        return;
    loop->daemon_has_work = FALSE;
    for (int kind = 0; kind < WP_DAEMON_COUNT; kind++) {
        struct MHD_Daemon *daemon = loop->daemons[kind];
        MHD_UNSIGNED_LONG_LONG milliseconds = 1;
        if (daemon && MHD_run(daemon) == MHD_YES && MHD_get_timeout(daemon, &milliseconds) == MHD_YES &&
            milliseconds == 0)
            loop->daemon_has_work = TRUE;
    }
}

static int epoll_of(struct MHD_Daemon *daemon) {
    return MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

static gboolean start_daemon(WpLoop *loop, WpDaemonKind kind) {
    if (loop->daemons[kind])
        return TRUE;
    loop->daemons[kind] = wp_connections_start_daemon(loop, kind);
    if (loop->daemons[kind])
        wp_poller_watch(loop->events, epoll_of(loop->daemons[kind]), EPOLLIN, note_daemon_ready, loop);
    return loop->daemons[kind] != NULL;
}

static void stop_daemons(WpLoop *loop) {
    for (int kind = 0; kind < WP_DAEMON_COUNT; kind++) {
        if (loop->daemons[kind])
            wp_poller_unwatch(loop->events, epoll_of(loop->daemons[kind]));
        g_clear_pointer(&loop->daemons[kind], MHD_stop_daemon);
    }
    wp_connections_end_opened(loop, NULL, NULL); /* those that no daemon had yet */
    loop->has_ended = TRUE;
}

/* A connection that has only just opened is about to bring a request. */
static gboolean expects_request(const WpLoop *loop) {
    gint64 now = wp_poller_now(loop->events);
    const WpConnection *newest = loop->idle.tail ? loop->idle.tail->data : NULL;
    return newest && now < loop->drain_until && now - newest->since < TICK_MS;
}

static gboolean has_drained(const WpLoop *loop) {
    return loop->drain_until && !expects_request(loop) && loop->busy.length == 0 && loop->tunnels.length == 0;
}

static void run_upstreams(WpLoop *loop) {
    for (guint i = 0; i < loop->shifts->len; i++)
        wp_upstream_run(((WpShift *)loop->shifts->pdata[i])->upstream);
}

static int patience(const WpLoop *loop, int most) {
    for (guint i = 0; i < loop->shifts->len; i++)
        most = wp_upstream_patience(((WpShift *)loop->shifts->pdata[i])->upstream, most);
    return loop->daemon_has_work ? 0 : most;
}

static void *run(void *data) {
    WpLoop *loop = data;
    gint64 next_tick = 0;
    while (!has_drained(loop)) {
        gint64 now = wp_poller_now(loop->events);
        if (now >= next_tick) {
            tick(loop);
            next_tick = now + TICK_MS;
        }
        wp_poller_dispatch(loop->events, patience(loop, (int)(next_tick - now)));
        run_upstreams(loop);
        run_daemon(loop);
        run_upstreams(loop); /* sends the requests that have just come, before the next wait */
    }
    stop_daemons(loop);
    return NULL;
}

gboolean wp_loop_equip(WpLoop *loop, const WpSettings *settings, GError **error) {
    gboolean listens_with_tls = *settings->tls.certificate != '\0';
    gboolean needs_tls = listens_with_tls || *settings->forward.intercept;
    if ((listens_with_tls || start_daemon(loop, WP_DAEMON_PLAIN)) &&
        (!needs_tls || start_daemon(loop, WP_DAEMON_TLS)))
        return TRUE;
    return wp_fail(error,
                   "cannot start libmicrohttpd: %s; raise the limit on open files, or lower server.threads",
                   g_strerror(errno));
}

static void add_shift(WpLoop *loop, WpProxy *proxy) {
    loop->shift = wp_shift_new(proxy, loop->events);
    g_ptr_array_add(loop->shifts, loop->shift);
}

WpLoop *wp_loop_new(WpProxy *proxy, const GPtrArray *team, GError **error) {
    WpPoller *events = wp_poller_new(error);
    if (!events)
        return NULL;
    WpLoop *loop = g_new0(WpLoop, 1);
    loop->team = team;
    loop->events = events;
    loop->shifts = g_ptr_array_new_with_free_func((GDestroyNotify)wp_shift_free);
    add_shift(loop, proxy);
    loop->offers = wp_offers_new();
    loop->gzip_memo = wp_gzip_memo_new();
    if (!wp_loop_equip(loop, proxy->settings, error))
        g_clear_pointer(&loop, wp_loop_free);
    return loop;
}

static void wait_out_pause(void *barrier) {
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
}

void wp_loop_pause(WpLoop *loop, pthread_barrier_t *barrier) {
    wp_poller_post(loop->events, wait_out_pause, barrier);
}

void wp_loop_begin_shift(WpLoop *loop, WpProxy *proxy) {
    const WpProxy *old = loop->shift->proxy;
    gboolean has_moved = !wp_listener_is_same(&old->listener, &proxy->listener);
    if (is_acceptor(loop)) {
        if (has_moved)
            accept_connections(old->listener.fd, EPOLLIN, loop);
        wp_poller_unwatch(loop->events, old->listener.fd);
        wp_poller_watch(loop->events, proxy->listener.fd, EPOLLIN, accept_connections, loop);
    }
    wp_connections_outdate(loop, has_moved ||
                                     !*old->settings->tls.certificate != !*proxy->settings->tls.certificate);
    loop->origin_minds_via &= g_strcmp0(old->origin.origin, proxy->origin.origin) == 0;
    add_shift(loop, proxy);
}

void wp_loop_start(WpLoop *loop) {
    wp_thread_start(&loop->thread, "loop", run, loop);
}

static void begin_draining(void *data) {
    g_autofree DrainOrder *order = data;
    WpLoop *loop = order->loop;
    if (loop->has_ended)
        return;
    if (is_acceptor(loop) && !loop->drain_until) {
        accept_connections(loop->shift->proxy->listener.fd, EPOLLIN, loop);
        wp_poller_unwatch(loop->events, loop->shift->proxy->listener.fd);
        /* Refuses newcomers, who would otherwise wait in vain. */
        shutdown(loop->shift->proxy->listener.fd, SHUT_RDWR);
    }
    loop->drain_until = wp_poller_now(loop->events) + (gint64)order->seconds * 1000;
    loop->daemon_has_work = TRUE;
}

void wp_loop_drain(WpLoop *loop, guint seconds) {
    wp_poller_post(loop->events, begin_draining, g_memdup2(&(DrainOrder){loop, seconds}, sizeof(DrainOrder)));
}

gboolean wp_loop_join(WpLoop *loop, gint64 milliseconds) {
    gint64 until = g_get_real_time() + milliseconds * 1000;
    struct timespec deadline = {.tv_sec = until / G_USEC_PER_SEC, .tv_nsec = until % G_USEC_PER_SEC * 1000};
    return pthread_timedjoin_np(loop->thread, NULL, &deadline) == 0;
}

void wp_loop_free(WpLoop *loop) {
    stop_daemons(loop);
    g_ptr_array_unref(loop->shifts);
    wp_poller_free(loop->events);
    wp_offers_free(loop->offers);
    wp_gzip_memo_free(loop->gzip_memo);
    g_free(loop);
}
