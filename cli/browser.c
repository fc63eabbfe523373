#include "cli/browser.h"

#include <errno.h>
#include <fcntl.h>
#include <gnutls/gnutls.h>
#include <jansson.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/error.h"
#include "core/url.h"
#include "proxy/forward/start_page.h"

#define NEVER_PRELOAD 2
#define MARK " // wornpath"
#define POLL (20 * G_TIME_SPAN_MILLISECOND)
#define CLOSING_TIMEOUT (15 * G_TIME_SPAN_SECOND)
#define OPENING_TIMEOUT (15 * G_TIME_SPAN_SECOND)
#define RESTART_TIMEOUT (3 * G_TIME_SPAN_SECOND)

typedef struct {
    const char *folder;      /* the profile's */
    const char *certificate; /* the authority's PEM file */
    const char *proxy;       /* "http://ADDRESS:PORT" */
    const char *admin;       /* likewise; the browser goes there directly */
    const char *start_page;
} Profile;

/* How a browser is made to use the proxy and to trust its authority. Nothing is written outside the profile.
 */
typedef struct {
    /* While the browser does not run. */
    gboolean (*prepare)(const Profile *profile, GError **error);
    void (*add_options)(const Profile *profile, GStrvBuilder *command);
    /* The link in the profile whose target ends with the id of the process that has it open. */
    const char *lock;
    int closing_signal; /* at which it saves the profile and exits */
} Kind;

/* Its DER bytes in Base64. */
static char *read_certificate(const Profile *profile, GError **error) {
    g_autofree char *text = NULL;
    gsize length = 0;
    if (!g_file_get_contents(profile->certificate, &text, &length, error))
        return NULL;
    gnutls_datum_t bytes = {0};
    if (gnutls_pem_base64_decode2("CERTIFICATE", &(gnutls_datum_t){(guint8 *)text, (unsigned)length},
                                  &bytes) < 0) {
        g_set_error(error, WP_ERROR, WP_ERROR_FAILED, "%s holds no certificate; remove its folder",
                    profile->certificate);
        return NULL;
    }
    char *encoded = g_base64_encode(bytes.data, bytes.size);
    gnutls_free(bytes.data);
    return encoded;
}

/* Chromium. The authority goes into the preference behind the CACertificates policy, which each profile has
 * for itself.
 * --ignore-certificate-errors-spki-list would show a warning bar, and accept any chain that merely includes
 * the key. The NSS store is shared by all of the user's profiles. */

static json_t *section(json_t *preferences, const char *name) {
    if (!json_is_object(json_object_get(preferences, name)))
        json_object_set_new(preferences, name, json_object());
    return json_object_get(preferences, name);
}

/* A page that was preloaded is opened unseen by the proxy. */
static json_t *first_preferences(const Profile *profile) {
    return json_pack("{ss sb s{sb} s{si}}", "homepage", profile->start_page, "homepage_is_newtabpage", FALSE,
                     "browser", "show_home_button", TRUE, "net", "network_prediction_options", NEVER_PRELOAD);
}

static gboolean prepare_chromium(const Profile *profile, GError **error) {
    g_autofree char *certificate = read_certificate(profile, error);
    g_autofree char *folder = g_build_filename(profile->folder, "Default", NULL);
    g_autofree char *file = g_build_filename(folder, "Preferences", NULL);
    if (!certificate)
        return FALSE;
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return wp_fail(error, "cannot make %s: %s; check its folder", folder, g_strerror(errno));
    json_error_t fault = {.text = "not an object"};
    json_auto_t *preferences = g_file_test(file, G_FILE_TEST_EXISTS)
                                   ? json_load_file(file, JSON_ALLOW_NUL, &fault)
                                   : first_preferences(profile);
    if (!json_is_object(preferences))
        return wp_fail(error, "cannot read the browser's settings in %s (%s); remove that file", file,
                       fault.text);
    json_auto_t *trusted = json_pack("[s]", certificate);
    json_t *certificates = section(preferences, "certificates");
    if (json_equal(json_object_get(certificates, "ca_certificates"), trusted))
        return TRUE;
    json_object_set(certificates, "ca_certificates", trusted);
    g_autofree char *text = json_dumps(preferences, JSON_COMPACT);
    return g_file_set_contents_full(file, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

static void add_chromium_options(const Profile *profile, GStrvBuilder *command) {
    g_autofree char *folder = g_strconcat("--user-data-dir=", profile->folder, NULL);
    g_autofree char *proxy = g_strconcat("--proxy-server=", profile->proxy, NULL);
    /* <-loopback> sends this machine's sites through the proxy too. A later rule overrides an earlier one. */
    g_autofree char *direct = g_strconcat("--proxy-bypass-list=<-loopback>;169.254.0.0/16;fe80::/10;",
                                          wp_origin_authority(profile->admin), NULL);
    g_strv_builder_add_many(command, folder, proxy, direct, "--no-first-run", "--no-default-browser-check",
                            "--disable-background-mode", "--disable-background-networking",
                            "--disable-component-update", "--disable-domain-reliability", "--disable-sync",
                            NULL);
    if (geteuid() == 0) /* it does not start otherwise */
        g_strv_builder_add(command, "--no-sandbox");
}

/* At SIGTERM it exits without writing its latest cookies. */
static const Kind CHROMIUM = {prepare_chromium, add_chromium_options, "SingletonLock", SIGHUP};

/* Firefox. Each profile has an NSS store of its own, and reads its user.js at every start. */

static gboolean run_certutil(const char *const *command, GError **error) {
    g_autofree char *complaint = NULL;
    int status = 0;
    return g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                        &complaint, &status, error) &&
           (status == 0 || wp_fail(error, "certutil cannot make Firefox's profile trust the proxy: %s",
                                   g_strstrip(complaint)));
}

/* Only once, since a profile with a primary password takes no new authority without it. */
static gboolean trust(const Profile *profile, GError **error) {
    g_autofree char *certutil = g_find_program_in_path("certutil");
    if (!certutil)
        return wp_fail(error,
                       "Firefox needs certutil to trust the proxy; install it, as with: sudo apt install "
                       "libnss3-tools");
    g_autofree char *certificate = read_certificate(profile, error);
    if (!certificate)
        return FALSE;
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, certificate, -1);
    g_autofree char *name = g_strdup_printf("wornpath %.8s", digest);
    g_autofree char *store = g_strconcat("sql:", profile->folder, NULL);
    return run_certutil((const char *[]){certutil, "-d", store, "-L", "-n", name, NULL}, NULL) ||
           run_certutil((const char *[]){certutil, "-d", store, "-A", "-n", name, "-t", "C,,", "-i",
                                         profile->certificate, NULL},
                        error);
}

static json_t *preferences_for(const Profile *profile, gboolean is_new) {
    static const char *const off[] = {
        "network.proxy.failover_direct", "browser.shell.checkDefaultBrowser", "browser.aboutwelcome.enabled",
        /* A page that was fetched ahead is opened unseen by the proxy. */
        "network.prefetch-next",
        /* The browser's own background requests. */
        "app.normandy.enabled", "browser.newtabpage.activity-stream.feeds.section.topstories",
        "browser.newtabpage.activity-stream.showSponsoredTopSites", "browser.region.update.enabled",
        "datareporting.healthreport.uploadEnabled", "datareporting.policy.dataSubmissionEnabled",
        "network.captive-portal-service.enabled", "network.connectivity-service.enabled",
        "security.certerrors.mitm.priming.enabled"};
    g_autoptr(GUri) proxy = g_uri_parse(profile->proxy, G_URI_FLAGS_NONE, NULL);
    g_autofree char *direct =
        g_strconcat(wp_origin_authority(profile->admin), ",169.254.0.0/16,fe80::/10", NULL);
    json_t *preferences = json_pack(
        "{si ss si ss si ss sb sb ss*}", "network.proxy.type", 1, "network.proxy.http", g_uri_get_host(proxy),
        "network.proxy.http_port", g_uri_get_port(proxy), "network.proxy.ssl", g_uri_get_host(proxy),
        "network.proxy.ssl_port", g_uri_get_port(proxy), "network.proxy.no_proxies_on", direct,
        /* This machine's sites go through the proxy too, and stay secure contexts. */
        "network.proxy.allow_hijacking_localhost", TRUE,
        "network.proxy.testing_localhost_is_secure_when_hijacked", TRUE, "browser.startup.homepage",
        is_new ? profile->start_page : NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(off); i++)
        json_object_set_new(preferences, off[i], json_false());
    return preferences;
}

/* The user's own lines stay, and come last so that they win. */
static gboolean write_preferences(const Profile *profile, GError **error) {
    g_autofree char *file = g_build_filename(profile->folder, "user.js", NULL);
    g_autofree char *kept = g_build_filename(profile->folder, "prefs.js", NULL);
    g_autofree char *old = NULL;
    if (g_file_test(file, G_FILE_TEST_EXISTS) && !g_file_get_contents(file, &old, NULL, error))
        return FALSE;
    json_auto_t *preferences = preferences_for(profile, !g_file_test(kept, G_FILE_TEST_EXISTS));
    g_autoptr(GString) text = g_string_new("");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(preferences, name, value) {
        g_autofree char *literal = json_dumps(value, JSON_ENCODE_ANY);
        g_string_append_printf(text, "user_pref(\"%s\", %s);" MARK "\n", name, literal);
    }
    g_auto(GStrv) lines = g_strsplit(old ? old : "", "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line && !g_str_has_suffix(*line, MARK))
            g_string_append_printf(text, "%s\n", *line);
    return g_file_set_contents_full(file, text->str, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

static gboolean prepare_firefox(const Profile *profile, GError **error) {
    return trust(profile, error) && write_preferences(profile, error);
}

static void add_firefox_options(const Profile *profile, GStrvBuilder *command) {
    g_strv_builder_add_many(command, "--profile", profile->folder, NULL);
}

static const Kind FIREFOX = {prepare_firefox, add_firefox_options, "lock", SIGTERM};

struct WpBrowser {
    const Kind *kind;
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
    *browser = (WpBrowser){.kind = is_firefox ? &FIREFOX : &CHROMIUM,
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

static gboolean spawn(const WpBrowser *browser, const Profile *profile, const char *url, gboolean is_first,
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
    const Profile profile = {browser->profile, certificate, proxy, admin, WP_START_ORIGIN "/"};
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
           g_get_monotonic_time() - browser->last_seen < RESTART_TIMEOUT;
}

/* Its main process alone is asked, so that it saves the profile and ends the others itself. */
static void end(WpBrowser *browser) {
    if (!is_alive(browser))
        return;
    pid_t holder = own_holder(browser);
    kill(holder ? holder : -browser->group, browser->kind->closing_signal);
    gint64 until = g_get_monotonic_time() + CLOSING_TIMEOUT;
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
    gint64 until = g_get_monotonic_time() + OPENING_TIMEOUT;
    while (!profile_holder(browser) && g_get_monotonic_time() < until)
        g_usleep(POLL);
    const Profile profile = {.folder = browser->profile, .proxy = proxy, .admin = admin};
    pid_t child = 0;
    int status = 0;
    return spawn(browser, &profile, url, FALSE, &child, error) &&
           (waitpid(child, &status, 0) < 0 || check_status(browser, status, error));
}
