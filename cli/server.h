/* cli/server.h: a whole server: its sockets, event loops and background threads.
 * Ownership: the settings outlive it, and may be completed between open and start.
 * Threads:   one thread makes all these calls. */
#pragma once
#include "admin/password.h"
#include "proxy/proxy.h"

typedef struct WpServer WpServer;

/* Takes the two addresses, so that their ports are known. */
WpServer *wp_server_open(const WpSettings *settings, GError **error);
gboolean wp_server_start(WpServer *server, GError **error);

/* Under the settings in force; valid until the next wp_server_tend. */
const WpProxy *wp_server_proxy(const WpServer *server);

/* Call once, after the start: as wp_password_provide. */
WpNewPassword wp_server_provide_password(WpServer *server);

/* Tries again to open a store that was in trouble, and carries a reload forward. Returns the milliseconds
 * until it should be called again. */
guint wp_server_tend(WpServer *server);

/* Reads the certificate and opens the access log again. */
void wp_server_reopen_files(WpServer *server);
/* Takes the settings, also when it refuses them. They come into force in wp_server_tend, once their map has
 * loaded, and the log then names `changes`. They must keep the mode, the store, the threads and the limits
 * that libmicrohttpd was given. */
gboolean wp_server_reload(WpServer *server, WpSettings *settings, const char *changes, GError **error);
/* Those in force, or those that wait to be. */
const WpSettings *wp_server_latest_settings(const WpServer *server);

/* Takes no more connections, and gives running requests this long. May be called again to hurry. */
void wp_server_drain(WpServer *server, guint seconds);
/* FALSE if requests still run after this time. */
gboolean wp_server_wait(WpServer *server, gint64 milliseconds);

/* Ends what still runs and frees the server. Fails if something learned could not be stored. */
gboolean wp_server_close(WpServer *server, GError **error);
