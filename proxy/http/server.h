/* proxy/http/server.h: the event loops. Each is a thread that drives libmicrohttpd and libcurl from one epoll
 * set.
 * Threads: one thread makes all these calls, but any may read the counters. */
#pragma once
#include "proxy/http/loop.h"

typedef struct WpHttpServer WpHttpServer;

/* Its loops wait for wp_http_server_start. */
WpHttpServer *wp_http_server_new(WpHandler *handler, guint loops, GError **error);
void wp_http_server_start(WpHttpServer *server);
/* Once the loops have ended, and no other thread can post to them. */
void wp_http_server_free(WpHttpServer *server);

/* Does all that can fail of a switch to this handler. */
gboolean wp_http_server_prepare(WpHttpServer *server, const WpHandler *handler, GError **error);
/* All the loops change at one moment, so no request follows one of the new handler's with the old. They stand
 * still while `meanwhile` runs. */
void wp_http_server_switch(WpHttpServer *server, WpHandler *handler, void (*meanwhile)(void *data),
                           void *data);

/* Takes no more connections, and gives running requests this long. May be called again to hurry. */
void wp_http_server_drain(WpHttpServer *server, guint seconds);
/* FALSE if a loop still runs after this time. */
gboolean wp_http_server_wait(WpHttpServer *server, gint64 milliseconds);

/* The sum over all loops. */
guint64 wp_http_server_count(const WpHttpServer *server, WpCounter counter);
