#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "cli/browser.h"
#include "cli/call.h"
#include "cli/output.h"
#include "cli/serving.h"
#include "core/error.h"
#include "proxy/forward/authority.h"
#include "proxy/forward/start_page.h"
#include "site/hosts.h"
#include "store/store.h"

#define POLL_MS 100
#define JOINING_PATIENCE (60 * G_TIME_SPAN_SECOND)

/* One person's browser must reach what it would reach alone; proxy/forward/browse.h guards that. */
static const char PRIVATE_NETWORKS[] = "forward.allow_destinations=127.0.0.0/8 ::1 10.0.0.0/8 100.64.0.0/10 "
                                       "172.16.0.0/12 192.168.0.0/16 198.18.0.0/15 fc00::/7";

typedef struct {
    char *folder, *url, *browser_name;
    int lock; /* the process that runs the proxy holds it, and describes itself in it */
} Session;

static void session_clear(Session *session) {
    g_free(session->folder);
    g_free(session->url);
    g_free(session->browser_name);
    if (session->lock >= 0)
        close(session->lock);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_clear)

static gboolean read_url(Session *session, const char *text, GError **error) {
    g_autofree char *plain = g_strconcat("http://", text, NULL);
    g_auto(WpUrl) url = {0};
    gboolean has_scheme = strstr(text, "://") != NULL;
    if (*text == '/' || *text == '.' || *text == '-' || !wp_url_parse(&url, NULL, has_scheme ? text : plain))
        return wp_refuse(error, "\"%s\" is not a web address; write it like https://example.org/", text);
    WpAddress address;
    gboolean is_local =
        wp_origin_is_loopback(url.origin) || wp_address_parse(&address, wp_origin_authority(url.origin));
    session->url = g_strconcat(has_scheme ? "" : is_local ? "http://" : "https://", text, NULL);
    return TRUE;
}

static gboolean read_call(WpCall *call, Session *session, GError **error) {
    static const char *const defaults[] = {
        WP_TRIAL_KEYS,        "server.listen=127.0.0.1:0", "server.admin=127.0.0.1:0",
        "store.db=",          "forward.connect_ports=",    PRIVATE_NETWORKS,
        "origin.timeout=10m", "limits.header_size=128K",   NULL};
    g_autofree char *listen = NULL;
    g_autofree char *admin = NULL;
    const GOptionEntry options[] = {
        {"browser", 0, 0, G_OPTION_ARG_FILENAME, &session->browser_name,
         "chromium, chrome, firefox or a path (default: the first of them that is installed)", "PROGRAM"},
        {"listen", 0, 0, G_OPTION_ARG_FILENAME, &listen, "Where the browser connects (default: a free port)",
         "ADDRESS:PORT"},
        {"admin", 0, 0, G_OPTION_ARG_FILENAME, &admin, "The admin address (default: a free port)",
         "ADDRESS:PORT"},
        G_OPTION_ENTRY_NULL,
    };
    if (!wp_call_read(call, options, defaults, error) ||
        !wp_call_set_option(call, "server.listen", listen, error) ||
        !wp_call_set_option(call, "server.admin", admin, error))
        return FALSE;
    const WpSettings *settings = call->settings;
    if (*settings->server.origin || *settings->server.site || *settings->forward.intercept ||
        *settings->forward.ca || *settings->forward.credentials)
        return wp_refuse(error,
                         "browse opens every site for one user, with an authority of its own; leave out "
                         "--site, server.origin, forward.intercept, forward.ca and forward.credentials");
    return read_url(session, call->arguments[0] ? call->arguments[0] : WP_START_ORIGIN "/", error);
}

static gboolean open_lock(Session *session, GError **error) {
    g_autofree char *file = g_build_filename(session->folder, "running", NULL);
    if (g_mkdir_with_parents(session->folder, 0700) != 0 ||
        (session->lock = open(file, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) < 0)
        return wp_fail(error, "cannot make %s: %s; set XDG_DATA_HOME to a folder that you can write", file,
                       g_strerror(errno));
    return TRUE;
}

/* Gives *running the description of a browse that runs already, or else takes the lock. One that is starting
 * or ending has none, and is waited for. */
static gboolean lock_or_join(const Session *session, json_t **running, GError **error) {
    for (gint64 until = g_get_monotonic_time() + JOINING_PATIENCE; g_get_monotonic_time() < until;) {
        if (flock(session->lock, LOCK_EX | LOCK_NB) == 0)
            return ftruncate(session->lock, 0) == 0 ||
                   wp_fail(error, "cannot write in %s: %s; check its disk", session->folder,
                           g_strerror(errno));
        if (lseek(session->lock, 0, SEEK_SET) == 0 && (*running = json_loadfd(session->lock, 0, NULL)))
            return TRUE;
        g_usleep(POLL_MS * G_TIME_SPAN_MILLISECOND);
    }
    return wp_fail(error, "another wornpath browse has %s, and has opened no browser; stop it",
                   session->folder);
}

static gboolean join(const WpCall *call, const Session *session, json_t *running, GError **error) {
    const char *program = "", *listen = "", *admin = "";
    json_unpack(running, "{ss ss ss}", "browser", &program, "listen", &listen, "admin", &admin);
    g_autoptr(WpBrowser) browser = wp_browser_find(program, session->folder, error);
    g_autoptr(WpBrowser) named = browser && session->browser_name
                                     ? wp_browser_find(session->browser_name, session->folder, error)
                                     : NULL;
    if (!browser || (session->browser_name && !named))
        return FALSE;
    if (named && !g_str_equal(wp_browser_profile(named), wp_browser_profile(browser)))
        return wp_fail(error, "wornpath browse runs already, with %s; close that browser first", program);
    const char *store = json_string_value(json_object_get(running, "db"));
    g_autofree char *wanted = wp_location_shown(call->settings->store.db);
    if (*call->settings->store.db && g_strcmp0(wanted, store) != 0)
        return wp_fail(error, "wornpath browse runs already, with another store; close its browser first");
    if (!wp_browser_open_tab(browser, listen, admin, session->url, error))
        return FALSE;
    if (call->wants_json)
        wp_print_json(json_incref(running));
    else
        puts("Opened in the browser that runs already.");
    return TRUE;
}

/* Only our own profiles trust it, and they are told at each start, so a spoiled one is simply replaced. */
static gboolean provide_authority(const char *folder, GError **error) {
    g_autoptr(WpAuthority) authority = wp_authority_load(folder, NULL);
    if (authority)
        return TRUE;
    g_autofree char *key = g_build_filename(folder, WP_AUTHORITY_KEY, NULL);
    g_autofree char *certificate = g_build_filename(folder, WP_AUTHORITY_CERTIFICATE, NULL);
    g_unlink(key);
    g_unlink(certificate);
    return wp_authority_create(folder, error);
}

static gboolean complete_settings(WpSettings *settings, const char *folder, GError **error) {
    g_autofree char *authority = g_build_filename(folder, "ca", NULL);
    g_autofree char *store = g_build_filename(folder, "wornpath.db", NULL);
    settings->is_trial = TRUE;
    g_strfreev(settings->forward.intercept);
    settings->forward.intercept = g_strsplit("*", " ", -1); /* no key takes this pattern */
    return provide_authority(authority, error) && wp_settings_set(settings, "forward.ca", authority, error) &&
           (*settings->store.db || wp_settings_set(settings, "store.db", store, error));
}

static gboolean start_browser(const WpCall *call, const Session *session, WpServer *server,
                              WpBrowser *browser, GError **error) {
    const WpProxy *proxy = wp_server_proxy(server);
    g_autofree char *listen = wp_listener_origin(&proxy->handler.listener, "http");
    g_autofree char *admin = wp_listener_origin(&proxy->admin, "http");
    g_autofree char *store = wp_location_shown(call->settings->store.db);
    g_autofree char *certificate =
        g_build_filename(call->settings->forward.ca, WP_AUTHORITY_CERTIFICATE, NULL);
    g_autofree char *program = wp_printable(wp_browser_program(browser));
    g_autofree char *profile = wp_printable(wp_browser_profile(browser));
    if (!wp_browser_start(browser, listen, admin, certificate, session->url, error))
        return FALSE;
    json_auto_t *description = json_pack("{ss ss ss ss ss ss}", "open", WP_START_ORIGIN "/", "listen", listen,
                                         "admin", admin, "db", store, "browser", program, "profile", profile);
    lseek(session->lock, 0, SEEK_SET);
    json_dumpfd(description, session->lock, 0);
    WpNewPassword password = wp_server_provide_password(server);
    if (call->wants_json) {
        if (password.text)
            json_object_set_new(description, "password", json_string(password.text));
        wp_print_json(json_incref(description));
    } else {
        printf("Browser %s  (close it to stop)\nStart   " WP_START_ORIGIN "/  (in that browser)\n"
               "Proxy   %s\nProfile %s\nStore   %s\n",
               program, listen, profile, store);
        wp_serving_print_dashboard(call, admin, &password);
    }
    g_free(password.text);
    fflush(stdout);
    clearerr(stdout); /* nobody need be listening */
    return TRUE;
}

static gboolean await_end(WpServer *server, WpBrowser *browser, GError **error) {
    g_autoptr(GError) failure = NULL;
    while (wp_browser_runs(browser, &failure) && !wp_serving_await_signal(POLL_MS))
        wp_server_tend(server);
    if (!failure)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

/* Takes the browser, which ends first so that the last of its reports arrive. */
static gboolean serve(const WpCall *call, const Session *session, WpBrowser *browser, GError **error) {
    wp_serving_hold_signals();
    WpServer *server = wp_server_open(call->settings, error);
    WpHostChanges *changes = call->settings->browsing.changes = wp_host_changes_start();
    gboolean ok = server && wp_server_start(server, error) &&
                  start_browser(call, session, server, browser, error) && await_end(server, browser, error);
    if (ftruncate(session->lock, 0) != 0)
        g_warning("cannot write in %s: %s; check its disk", session->folder, g_strerror(errno));
    wp_browser_free(browser);
    if (server)
        wp_serving_drain(server);
    wp_host_changes_stop(changes);
    return server && wp_server_close(server, ok ? error : NULL) && ok;
}

static gboolean run(WpCall *call, GError **error) {
    g_autofree char *folder = g_build_filename(g_get_user_data_dir(), "wornpath", "browse", NULL);
    g_auto(Session) session = {.folder = g_canonicalize_filename(folder, NULL), .lock = -1};
    json_auto_t *running = NULL;
    if (!read_call(call, &session, error) || !open_lock(&session, error) ||
        !lock_or_join(&session, &running, error))
        return FALSE;
    if (running)
        return join(call, &session, running, error);
    g_autoptr(WpBrowser) browser = wp_browser_find(session.browser_name, session.folder, error);
    g_autofree char *list = g_build_filename(session.folder, "left-alone.txt", NULL);
    g_autoptr(WpHosts) hosts = call->settings->browsing.hosts = browser ? wp_hosts_open(list, error) : NULL;
    return hosts && complete_settings(call->settings, session.folder, error) &&
           serve(call, &session, g_steal_pointer(&browser), error);
}

const WpCommand wp_browse_command = {
    .name = "browse",
    .arguments = "[URL]",
    .summary = "Opens Chromium, Chrome or Firefox, with the panel on every site.",
    .details =
        "The browser has a lasting profile of its own, and nothing else trusts the proxy's authority. Its "
        "start\n"
        "page, " WP_START_ORIGIN "/, searches the sites read so far, and can leave a host alone or\n"
        "forget it. Closing the browser stops the proxy. All is kept in ~/.local/share/wornpath/browse/.\n",
    .most_arguments = 1,
    .run = run,
};
