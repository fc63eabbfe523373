/* proxy/server.h: a whole server: its sockets, event loops and background threads.
 * Ownership: the settings outlive it, and may be completed between open and start.
 * Threads:   one thread makes all these calls. */
#pragma once
#include "proxy/admin/access/password.h"
#include "proxy/proxy.h"

typedef struct WpServer WpServer;

/* Takes the two addresses, so that their ports are known. */
WpServer *wp_server_open(const WpSettings *settings, GError **error);
gboolean wp_server_start(WpServer *server, GError **error);

const WpProxy *wp_server_proxy(const WpServer *server);

/* Call once, after the start: as wp_password_provide. */
WpNewPassword wp_server_provide_password(WpServer *server);

/* Call every second or so: it tries again to open a store that was in trouble at the start. */
void wp_server_tend(WpServer *server);
/* Reads the certificate and opens the access log again. */
void wp_server_reload(WpServer *server);

/* Takes no more connections, and gives running requests this long. May be called again to hurry. */
void wp_server_drain(WpServer *server, guint seconds);
/* FALSE if requests still run after this time. */
gboolean wp_server_wait(WpServer *server, gint64 milliseconds);

/* Ends what still runs and frees the server. Fails if something learned could not be stored. */
gboolean wp_server_close(WpServer *server, GError **error);
