/* cli/serving.h: what the commands that serve share: their options, and running a server until a signal ends
 * it. */
#pragma once
#include "cli/call.h"
#include "cli/server.h"

/* As wp_call_read, with --listen, --admin and perhaps --origin. */
gboolean wp_serving_read_call(WpCall *call, gboolean takes_origin, const char *const *own_defaults,
                              GError **error);

/* The settings for one person on loopback. */
#define WP_TRIAL_KEYS                                                                                        \
    "learn.min_visitors=1", "privacy.single_user=on", "origin.host=rewrite", "crawl.via=origin",             \
        "server.drain=1"

/* Puts an opened server in front of `origin`. Unless a site is named, it is `home` on the server's own
 * address. */
gboolean wp_serving_aim_at(WpSettings *settings, const WpServer *server, const char *origin, const char *home,
                           GError **error);

/* Prints the question of privacy.address_rules, unless it has been answered; gives whether it did. */
gboolean wp_serving_ask_about_address_rules(const WpSettings *settings, guint waiting_pages);

/* Before any thread starts, so that only wp_serving_run hears the signals. */
void wp_serving_hold_signals(void);

/* Prints the addresses, serves until SIGTERM or SIGINT, reloading at each SIGHUP, and closes the server.
 * `page` is the path to open first, or NULL for the home page. */
gboolean wp_serving_run(const WpCall *call, WpServer *server, const char *page, GError **error);

/* The steps of wp_serving_run, for a command that waits for something else too. */

void wp_serving_print_dashboard(const WpCall *call, const char *admin, const WpNewPassword *password);
/* SIGINT, SIGTERM or SIGHUP; 0 if none has come in this time. */
int wp_serving_await_signal(long milliseconds);
/* Returns once the event loops have ended. A second signal cuts the wait short. */
void wp_serving_drain(WpServer *server);
