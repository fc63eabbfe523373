/* Each profile has an NSS store of its own, and reads its user.js at every start. */
#include <jansson.h>
#include <signal.h>
#include <string.h>

#include "cli/browser/profile.h"
#include "core/error.h"
#include "core/url.h"

#define MARK " // wornpath"

static gboolean run_certutil(const char *const *command, GError **error) {
    g_autofree char *complaint = NULL;
    int status = 0;
    return g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                        &complaint, &status, error) &&
           (status == 0 || wp_fail(error, "certutil cannot make Firefox's profile trust the proxy: %s",
                                   g_strstrip(complaint)));
}

/* Only once, since a profile with a primary password takes no new authority without it. */
static gboolean trust(const WpProfile *profile, GError **error) {
    g_autofree char *certutil = g_find_program_in_path("certutil");
    if (!certutil)
        return wp_fail(error,
                       "Firefox needs certutil to trust the proxy; install it, as with: sudo apt install "
                       "libnss3-tools");
    g_autofree char *certificate = wp_profile_certificate(profile, error);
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

static json_t *preferences_for(const WpProfile *profile, gboolean is_new) {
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
static gboolean write_preferences(const WpProfile *profile, GError **error) {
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

static gboolean prepare(const WpProfile *profile, GError **error) {
    return trust(profile, error) && write_preferences(profile, error);
}

static void add_options(const WpProfile *profile, GStrvBuilder *command) {
    g_strv_builder_add_many(command, "--profile", profile->folder, NULL);
}

const WpBrowserKind wp_firefox = {prepare, add_options, "lock", SIGTERM};
