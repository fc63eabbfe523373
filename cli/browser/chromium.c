/* The authority goes into the preference behind the CACertificates policy, which each profile has for itself.
 * --ignore-certificate-errors-spki-list would show a warning bar, and accept any chain that merely includes
 * the key. The NSS store is shared by all of the user's profiles. */
#include <errno.h>
#include <jansson.h>
#include <signal.h>
#include <unistd.h>

#include "cli/browser/profile.h"
#include "core/error.h"
#include "core/url.h"

#define NEVER_PRELOAD 2

static json_t *section(json_t *preferences, const char *name) {
    if (!json_is_object(json_object_get(preferences, name)))
        json_object_set_new(preferences, name, json_object());
    return json_object_get(preferences, name);
}

/* A page that was preloaded is opened unseen by the proxy. */
static json_t *first_preferences(const WpProfile *profile) {
    return json_pack("{ss sb s{sb} s{si}}", "homepage", profile->start_page, "homepage_is_newtabpage", FALSE,
                     "browser", "show_home_button", TRUE, "net", "network_prediction_options", NEVER_PRELOAD);
}

static gboolean prepare(const WpProfile *profile, GError **error) {
    g_autofree char *certificate = wp_profile_certificate(profile, error);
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

static void add_options(const WpProfile *profile, GStrvBuilder *command) {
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
const WpBrowserKind wp_chromium = {prepare, add_options, "SingletonLock", SIGHUP};
