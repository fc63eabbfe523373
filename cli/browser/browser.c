#include "cli/browser/browser.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/browser/profile.h"
#include "core/error.h"
#include "proxy/endpoints/start_page.h"

#define POLL (20 * G_TIME_SPAN_MILLISECOND)
#define CLOSING_PATIENCE (15 * G_TIME_SPAN_SECOND)
#define OPENING_PATIENCE (15 * G_TIME_SPAN_SECOND)
#define RESTART_PATIENCE (3 * G_TIME_SPAN_SECOND)

struct WpBrowser {
    const WpBrowserKind *kind;
    char *program, *profile, *log;
    pid_t group; /* its first process leads one; 0 until it is started */
    gboolean has_exited;
    int status;       /* of that process */
    gint64 last_seen; /* monotonic */
};

static char *find_program(const char *name, GError **error) {
    static const char *const usual[] = {
        "chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "firefox", "firefox-esr"};
    char *program = name && *name ? g_find_program_in_path(name) : NULL;
    for (gsize i = 0; !program && i < G_N_ELEMENTS(usual); i++)
        if (!name || (*name && strstr(usual[i], name)))
            program = g_find_program_in_path(usual[i]);
    if (!program && name)
        g_set_error(error, WP_ERROR, WP_ERROR_USAGE,
                    "--browser \"%s\" is not installed; name chromium, chrome, firefox or a program's path",
                    name);
    else if (!program)
        g_set_error(
            error, WP_ERROR, WP_ERROR_FAILED,
            "no Chromium, Chrome or Firefox is on PATH; install one, as with \"sudo apt install chromium\" "
            "or \"sudo apt install firefox-esr libnss3-tools\", or give its path with --browser");
    return program;
}

WpBrowser *wp_browser_find(const char *name, const char *folder, GError **error) {
    char *program = find_program(name, error);
    if (!program)
        return NULL;
    g_autofree char *base = g_path_get_basename(program);
    g_autofree char *lower = g_ascii_strdown(base, -1);
    gboolean is_firefox = strstr(lower, "firefox") != NULL;
    /* One browser's profile can be too new for another. */
    const char *profile = is_firefox ? "firefox" : strstr(lower, "chrome") ? "chrome" : "chromium";
    WpBrowser *browser = g_new(WpBrowser, 1);
    *browser = (WpBrowser){.kind = is_firefox ? &wp_firefox : &wp_chromium,
                           .program = program,
                           .profile = g_build_filename(folder, profile, NULL),
                           .log = g_build_filename(folder, "browser.log", NULL)};
    return browser;
}

const char *wp_browser_program(const WpBrowser *browser) {
    return browser->program;
}

const char *wp_browser_profile(const WpBrowser *browser) {
    return browser->profile;
}

/* The live process that has the profile open, or 0. */
static pid_t profile_holder(const WpBrowser *browser) {
    g_autofree char *lock = g_build_filename(browser->profile, browser->kind->lock, NULL);
    g_autofree char *target = g_file_read_link(lock, NULL);
    const char *digits = target ? target + strlen(target) : "";
    while (target && digits > target && g_ascii_isdigit(digits[-1]))
        digits--;
    guint64 holder = 0;
    return g_ascii_string_to_unsigned(digits, 10, 2, G_MAXINT, &holder, NULL) && kill((pid_t)holder, 0) == 0
               ? (pid_t)holder
               : 0;
}

/* A lock that a crash left behind may name any process by now. */
static pid_t own_holder(const WpBrowser *browser) {
    pid_t holder = profile_holder(browser);
    return holder && getpgid(holder) == browser->group ? holder : 0;
}

/* In the child. Without the proxy the browser could load nothing, so it ends with us however we end. */
static void detach(void *closing_signal) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGHUP, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, GPOINTER_TO_INT(closing_signal));
}

static gboolean spawn(const WpBrowser *browser, const WpProfile *profile, const char *url, gboolean is_first,
                      pid_t *child, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, browser->program);
    browser->kind->add_options(profile, builder);
    g_strv_builder_add(builder, url);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "WORNPATH_ADMIN_PASSWORD");
    int log = open(browser->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (is_first ? O_TRUNC : 0), 0600);
    if (log < 0)
        return wp_fail(error, "cannot write %s: %s; check its folder", browser->log, g_strerror(errno));
    gboolean ok = g_spawn_async_with_fds(NULL, command, environment, G_SPAWN_DO_NOT_REAP_CHILD, detach,
                                         GINT_TO_POINTER(is_first ? browser->kind->closing_signal : 0), child,
                                         -1, log, log, error);
    close(log);
    return ok;
}

gboolean wp_browser_start(WpBrowser *browser, const char *proxy, const char *admin, const char *certificate,
                          const char *url, GError **error) {
    const WpProfile profile = {browser->profile, certificate, proxy, admin, WP_START_ORIGIN "/"};
    if (g_mkdir_with_parents(browser->profile, 0700) != 0)
        return wp_fail(error, "cannot make %s: %s; check its folder", browser->profile, g_strerror(errno));
    signal(SIGCHLD, SIG_DFL); /* were it ignored, no status would be kept */
    if (!browser->kind->prepare(&profile, error) ||
        !spawn(browser, &profile, url, TRUE, &browser->group, error))
        return FALSE;
    browser->last_seen = g_get_monotonic_time(); /* a script may exit before the first look */
    return TRUE;
}

static gboolean check_status(const WpBrowser *browser, int status, GError **error) {
    g_autoptr(GError) failure = NULL;
    if (g_spawn_check_wait_status(status, &failure))
        return TRUE;
    if (!g_getenv("DISPLAY") && !g_getenv("WAYLAND_DISPLAY"))
        return wp_fail(error,
                       "%s failed, and there is no DISPLAY; run wornpath browse on a desktop, or see %s",
                       browser->program, browser->log);
    return wp_fail(error, "%s failed (%s); see %s", browser->program, failure->message, browser->log);
}

/* A browser that restarts itself, or that a script starts, outlives its first process. */
static gboolean is_alive(WpBrowser *browser) {
    if (!browser->has_exited)
        browser->has_exited = waitpid(browser->group, &browser->status, WNOHANG) != 0;
    if (browser->has_exited && !own_holder(browser))
        return FALSE;
    browser->last_seen = g_get_monotonic_time();
    return TRUE;
}

gboolean wp_browser_runs(WpBrowser *browser, GError **error) {
    if (is_alive(browser))
        return TRUE;
    return check_status(browser, browser->status, error) && kill(-browser->group, 0) == 0 &&
           g_get_monotonic_time() - browser->last_seen < RESTART_PATIENCE;
}

/* Its main process alone is asked, so that it saves the profile and ends the others itself. */
static void end(WpBrowser *browser) {
    if (!is_alive(browser))
        return;
    pid_t holder = own_holder(browser);
    kill(holder ? holder : -browser->group, browser->kind->closing_signal);
    gint64 until = g_get_monotonic_time() + CLOSING_PATIENCE;
    while (is_alive(browser) && g_get_monotonic_time() < until)
        g_usleep(POLL);
    if (is_alive(browser))
        kill(-browser->group, SIGKILL);
}

void wp_browser_free(WpBrowser *browser) {
    if (browser->group)
        end(browser);
    g_free(browser->program);
    g_free(browser->profile);
    g_free(browser->log);
    g_free(browser);
}

/* A browser passes the address to the one that has its profile, and exits. */
gboolean wp_browser_open_tab(WpBrowser *browser, const char *proxy, const char *admin, const char *url,
                             GError **error) {
    gint64 until = g_get_monotonic_time() + OPENING_PATIENCE;
    while (!profile_holder(browser) && g_get_monotonic_time() < until)
        g_usleep(POLL);
    const WpProfile profile = {.folder = browser->profile, .proxy = proxy, .admin = admin};
    pid_t child = 0;
    int status = 0;
    return spawn(browser, &profile, url, FALSE, &child, error) &&
           (waitpid(child, &status, 0) < 0 || check_status(browser, status, error));
}
