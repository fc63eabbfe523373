/* proxy/loop/connection.h: a loop's client connections, from admission to their deadlines.
 * Threads: the loop's own. */
#pragma once
#include "proxy/loop/loop.h"

typedef struct WpExchange WpExchange;
/* It is given an origin, or a HOST:PORT. */
typedef gboolean (*WpOriginTest)(const char *origin, const void *data);

struct WpConnection {
    WpLoop *loop;
    struct MHD_Connection *mhd; /* NULL until an opened tunnel's first byte has come */
    int fd;
    WpAddress peer;
    WpCertificate *certificate; /* NULL without TLS */
    char *opened_origin;        /* forward mode: the site whose CONNECT tunnel this is; else NULL */
    WpExchange *exchange;       /* from the request line to the answer's end */
    GList in_queue;
    GQueue *queue;     /* the loop's `idle` or `busy`; NULL once closing, or a tunnel's */
    gint64 since;      /* when it joined that queue, or last moved a fair amount of data */
    gsize moved;       /* bytes since then */
    gint64 hung_up_at; /* 0 while the client's side is open */
    gboolean is_aborted;
    gboolean is_outdated; /* its next answer is its last */
    CURLSH *own_upstream; /* set once it has used a sign-in that belongs to a connection */
};

struct MHD_Daemon *wp_connections_start_daemon(WpLoop *loop, WpDaemonKind kind);

/* Takes the socket. At the limit, the longest-idle connection gives way; if none is idle, the answer is 503.
 */
void wp_connection_admit(WpLoop *loop, int fd, const struct sockaddr *peer);

/* Answers, as the HOST:PORT in `target`, what comes next on a copy of `outer`'s socket: TLS, with that
 * certificate, or else plain HTTP. Takes the copy and the certificate. */
void wp_connection_open_tunnel(const WpConnection *outer, int fd, const char *target,
                               WpCertificate *certificate);

/* Notes bytes of a body moved to or from the client. */
void wp_connection_note_progress(WpConnection *connection, gsize bytes);

/* After an upgrade: the tunnel watches the socket and keeps the deadlines from here on. */
void wp_connection_give_to_tunnel(WpConnection *connection);

/* At a reload. An opened tunnel, or a connection with its own way to the origin, was let in once and for all,
 * so its client must ask again. With `all`, so must every client. */
void wp_connections_outdate(WpLoop *loop, gboolean all);

/* Closes the opened tunnels to these origins, or to all if the test is NULL. A busy one answers first. */
void wp_connections_end_opened(WpLoop *loop, WpOriginTest is_meant, const void *data);

/* Enforces the deadlines. */
void wp_connections_tick(WpLoop *loop);
