/* proxy/http/exchange.h: one request and its response, on a client's connection. The handler gives it to a
 * job, which answers when it can; meanwhile the connection is suspended.
 * Threads: the loop's own. */
#pragma once
#include "proxy/http/loop.h"
#include "proxy/http/reply.h"

struct WpConnection {
    WpLoop *loop;
    struct MHD_Connection *mhd; /* NULL while it waits for the first byte to tell TLS from plain HTTP */
    int fd;
    WpAddress peer;
    char peer_text[WP_ADDRESS_TEXT_SIZE]; /* empty until it is needed */
    gboolean is_tls;
    WpCertificate *certificate; /* once it is chosen */
    char *opened_origin;        /* the site whose opened CONNECT tunnel this is; else NULL */
    WpExchange *exchange;       /* from the request line to the response's end */
    GList in_queue;
    GQueue *queue;     /* the loop's `idle` or `busy`; NULL once closing, or a tunnel's */
    gint64 since;      /* when it joined that queue, or last moved a fair amount of data */
    gsize moved;       /* bytes since then */
    gint64 hung_up_at; /* 0 while the client's side is open */
    gboolean is_aborted;
    gboolean is_outdated; /* its next response is its last */
    CURLSH *own_upstream; /* set once it has used a sign-in that belongs to a connection */
};

typedef struct {
    /* Takes a piece of the body, and returns how much of it. After less than all, the job must wake the
     * exchange. NULL discards the body. */
    gsize (*take_body)(WpExchange *exchange, const char *bytes, gsize length);
    /* Called once the request is whole, and after each waking, until the exchange has a reply. */
    void (*answer)(WpExchange *exchange);
    void (*tick)(WpExchange *exchange, gint64 now); /* may be NULL */
    void (*free)(void *state);
} WpJob;

struct WpExchange {
    WpConnection *connection;
    WpLoop *loop;
    WpWorker *worker; /* the one under which its headers became whole */
    WpRequest request;

    /* The handler's to fill in. */
    char *origin;            /* as the client addresses it, in WpUrl's form */
    char *host;              /* the authority that the request names; may be NULL */
    char *path;              /* the target in origin form, byte for byte */
    const char *readable_by; /* another origin whose pages may read the reply; or NULL */
    struct WpContext *context;

    const WpJob *job;
    void *state;

    guint status; /* once it has ended: 0 if the client left before a response */
    WpReply *reply;
    gboolean is_suspended;
    gint64 woken_at;
    gboolean is_handed_over; /* the job has a copy of the socket, and libmicrohttpd is to let go */

    gint64 begun_at; /* monotonic microseconds; 0 until the headers are whole */
    guint64 relayed_bytes;
};

/* Gives the exchange to a job, in place of any that had it. */
void wp_exchange_assign(WpExchange *exchange, const WpJob *job, void *state);

/* Takes the reply, and wakes the exchange. */
void wp_exchange_reply(WpExchange *exchange, guint status, WpReply *reply);
G_GNUC_PRINTF(3, 4) void wp_exchange_refuse(WpExchange *exchange, guint status, const char *format, ...);
void wp_exchange_redirect(WpExchange *exchange, guint status, const char *address);

/* Only from inside a WpBodyReader. */
void wp_exchange_suspend(WpExchange *exchange);
void wp_exchange_wake(WpExchange *exchange);

/* Notes bytes of a body moved to or from the client. */
void wp_connection_note_progress(WpConnection *connection, gsize bytes);

/* The rest is for proxy/http/connection.c, which calls as libmicrohttpd calls it. FALSE closes the
 * connection. */

WpExchange *wp_exchange_new(WpConnection *connection, const char *target);
gboolean wp_exchange_begin(WpExchange *exchange, const char *method, const char *target, const char *version);
gboolean wp_exchange_continue(WpExchange *exchange, const char *body, gsize *body_length);
void wp_exchange_free(WpExchange *exchange);

/* To the end of that queue; NULL is none. */
void wp_connection_move_to(WpConnection *connection, GQueue *queue);
