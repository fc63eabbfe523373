/* cli/browser.h: an installed browser, run in a profile of ours.
 * Threads: the main one, since the browser is ended with the thread that started it. */
#pragma once
#include <glib.h>

typedef struct WpBrowser WpBrowser;

/* `name` is a program's name or path; NULL takes the first that is installed. Its profile and its log lie in
 * `folder`. */
WpBrowser *wp_browser_find(const char *name, const char *folder, GError **error);
/* Ends it, if it was started and still runs. */
void wp_browser_free(WpBrowser *browser);

const char *wp_browser_program(const WpBrowser *browser);
const char *wp_browser_profile(const WpBrowser *browser);

/* `proxy` and `admin` are "http://ADDRESS:PORT", and `certificate` is the authority's PEM file. */
gboolean wp_browser_start(WpBrowser *browser, const char *proxy, const char *admin, const char *certificate,
                          const char *url, GError **error);
/* FALSE once it has closed; if it failed, with an error. */
gboolean wp_browser_runs(WpBrowser *browser, GError **error);

/* Has the browser that another process started open one more address. */
gboolean wp_browser_open_tab(WpBrowser *browser, const char *proxy, const char *admin, const char *url,
                             GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpBrowser, wp_browser_free)
