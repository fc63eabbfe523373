/* proxy/loop/exchange.h: one request and its answer. The router gives it to a job, which answers when it
 * can; meanwhile the connection is suspended.
 * Threads: the loop's own. */
#pragma once
#include "proxy/http/message.h"
#include "proxy/loop/connection.h"
#include "proxy/watch/access_line.h"

typedef struct {
    /* Takes a piece of the body, and returns how much of it. After less than all, the job must wake the
     * exchange. NULL discards the body. */
    gsize (*take_body)(WpExchange *exchange, const char *bytes, gsize length);
    /* Called once the request is whole, and after each waking, until the exchange has a reply. */
    void (*answer)(WpExchange *exchange);
    void (*tick)(WpExchange *exchange, gint64 now); /* may be NULL */
    void (*free)(void *state);
} WpJob;

/* See proxy/outsiders.h. */
typedef enum {
    WP_FROM_INSIDE,
    WP_FROM_UNKNOWN, /* treated as an outsider, but proves nothing */
    WP_FROM_OUTSIDE,
} WpWhence;

struct WpExchange {
    WpConnection *connection;
    WpLoop *loop;
    WpShift *shift;       /* the one in which its head became whole */
    const WpProxy *proxy; /* that shift's */
    WpRequest request;

    /* From the router. */
    char *origin;     /* the site as this reader addresses it, in WpUrl's form */
    char *host;       /* the authority that the request names; may be NULL */
    char *path;       /* the target in origin form, byte for byte */
    WpAddress client; /* behind any trusted front proxies */
    WpWhence whence;
    gboolean is_from_trusted_proxy;
    gboolean is_own_origin; /* forward mode: addressed to the proxy itself */
    gboolean names_site;    /* Host is the site's, or this machine's */
    gboolean is_member;     /* the site has said that this reader is signed in */

    const WpJob *job;
    void *state;

    guint status;
    WpReply *reply;
    gboolean is_suspended;
    gint64 woken_at;
    gboolean is_handed_over; /* the job has a copy of the socket, and libmicrohttpd is to let go */

    gint64 begun_at; /* monotonic microseconds; 0 until the head is whole */
    guint64 relayed_bytes;
    WpAccess *access; /* NULL unless it is to be logged */
};

WpExchange *wp_exchange_new(WpConnection *connection, const char *target);
void wp_exchange_free(WpExchange *exchange);

/* libmicrohttpd's first call for a request, and its later ones. */
enum MHD_Result wp_exchange_begin(WpExchange *exchange, const char *method, const char *target,
                                  const char *version);
enum MHD_Result wp_exchange_continue(WpExchange *exchange, const char *body, size_t *body_length);
void wp_exchange_tick(WpExchange *exchange, gint64 now);

/* Gives the exchange to a job, in place of any that had it. */
void wp_exchange_assign(WpExchange *exchange, const WpJob *job, void *state);

/* Takes the response, and wakes the exchange. */
void wp_exchange_reply(WpExchange *exchange, guint status, WpReply *response);
G_GNUC_PRINTF(3, 4) void wp_exchange_refuse(WpExchange *exchange, guint status, const char *format, ...);

/* Only from inside one of libmicrohttpd's callbacks. */
void wp_exchange_suspend(WpExchange *exchange);
void wp_exchange_wake(WpExchange *exchange);
