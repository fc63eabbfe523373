/* proxy/http/threaded.h: a small HTTP server with a thread for each connection, for handlers that may wait.
 * Ownership: a request lasts until its handler returns. The server takes the reply.
 * Threads:   handlers run on many at once. */
#pragma once
#include "proxy/http/listener.h"
#include "proxy/http/message.h"
#include "proxy/http/reply.h"

typedef struct WpThreaded WpThreaded;

typedef struct {
    const char *method; /* HEAD comes as GET */
    const char *path;   /* unescaped */
    const char *query;  /* as it was sent; "" if there is none */
    WpHeaders headers;
    WpAddress peer;
    const GString *body; /* NULL before it is read, and if it is too large */
} WpPlainRequest;

typedef struct {
    guint status;
    WpReply *reply;
} WpPlainResponse;

typedef WpPlainResponse (*WpPlainHandler)(void *data, const WpPlainRequest *request);

typedef struct {
    /* Runs before the body is read. Status 0 lets the request in; any other closes the connection. */
    WpPlainHandler admit;
    WpPlainHandler respond;
    void *data;
    guint most_connections, most_body_bytes;
    guint idle_seconds; /* 0: no limit */
} WpThreadedPlan;

/* Serves on a copy of the listener's socket. NULL if it cannot start. */
WpThreaded *wp_threaded_start(const WpListener *listener, const WpThreadedPlan *plan);
/* Waits for the handlers that are running. */
void wp_threaded_stop(WpThreaded *server);
