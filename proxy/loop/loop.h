/* proxy/loop/loop.h: one event loop: a thread that drives libmicrohttpd and libcurl from one epoll set.
 * Threads: the functions are for the thread that runs the server; the fields are the loop's own. */
#pragma once
#include <microhttpd.h>

#include "proxy/http/reply.h"
#include "proxy/loop/shift.h"
#include "proxy/watch/meter.h"

typedef struct WpLoop WpLoop;
typedef struct WpConnection WpConnection;
typedef struct WpOffers WpOffers;
typedef struct WpGzipMemo WpGzipMemo;

typedef enum {
    WP_DAEMON_PLAIN,
    WP_DAEMON_TLS,
    WP_DAEMON_COUNT,
} WpDaemonKind;

struct WpLoop {
    WpShift *shift;    /* for requests that begin now */
    GPtrArray *shifts; /* oldest first, ending with that one */
    WpPoller *events;
    WpOffers *offers;
    WpGzipMemo *gzip_memo;
    WpMeter meter;
    struct MHD_Daemon *daemons[WP_DAEMON_COUNT]; /* NULL where not needed, and all once the loop has ended */
    gboolean daemon_has_work;
    pthread_t thread;
    const GPtrArray *team; /* all the server's loops, which take new connections in turn */
    guint turn;

    GQueue idle; /* connections without a request, longest waiting first */
    GQueue busy; /* and with one */
    GQueue tunnels;
    WpConnection *adopting; /* the one that libmicrohttpd is about to announce */
    guint begun_since_shedding;

    gint64 drain_until; /* 0 until the server stops */
    gboolean has_ended;
    gboolean origin_minds_via; /* reverse mode: it would stop compressing for a request with Via */
    gint64 last_complaint;
};

WpLoop *wp_loop_new(WpProxy *proxy, const GPtrArray *team, GError **error);
void wp_loop_start(WpLoop *loop);

/* The loop waits at the barrier twice. The next two calls are for the time between. */
void wp_loop_pause(WpLoop *loop, pthread_barrier_t *barrier);
/* Starts any daemon that these settings need and the loop lacks. */
gboolean wp_loop_equip(WpLoop *loop, const WpSettings *settings, GError **error);
/* Later requests and connections are this proxy's. */
void wp_loop_begin_shift(WpLoop *loop, WpProxy *proxy);

/* Takes no more connections, and gives running requests this long. May be called again to hurry. */
void wp_loop_drain(WpLoop *loop, guint seconds);
/* FALSE if the loop has not ended within this time. */
gboolean wp_loop_join(WpLoop *loop, gint64 milliseconds);
/* Once no other thread can post to it. */
void wp_loop_free(WpLoop *loop);

/* This loop's share of a limit on the whole server. */
guint wp_loop_share(const WpLoop *loop, guint limit);

/* For the loop's thread: logs a warning, but at most one every few seconds. */
G_GNUC_PRINTF(2, 3) void wp_loop_complain(WpLoop *loop, const char *format, ...);
