/* cli/serving.h: what serve and try share: their options, and running a server until a signal ends it. */
#pragma once
#include "cli/call.h"
#include "proxy/server.h"

/* As wp_call_read, with --listen, --admin and perhaps --origin. */
gboolean wp_serving_read_call(WpCall *call, gboolean takes_origin, const char *const *own_defaults,
                              GError **error);

/* Before any thread starts, so that only wp_serving_run hears the signals. */
void wp_serving_hold_signals(void);

/* Prints the addresses, serves until SIGTERM or SIGINT, and closes the server. `page` is the path to
 * open first, or NULL for the home page. */
gboolean wp_serving_run(const WpCall *call, WpServer *server, const char *page, GError **error);
