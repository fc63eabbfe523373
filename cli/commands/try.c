#include <errno.h>
#include <string.h>

#include "cli/call.h"
#include "cli/folder.h"
#include "cli/probe.h"
#include "cli/serving.h"
#include "core/error.h"

typedef struct {
    char *name; /* the same for the same target, from run to run */
    WpFolder *folder;
    char *origin, *home, *first_page;
} Target;

static void target_clear(Target *target) {
    g_clear_pointer(&target->folder, wp_folder_stop);
    g_free(target->name);
    g_free(target->origin);
    g_free(target->home);
    g_free(target->first_page);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Target, target_clear)

static gboolean open_folder(Target *target, const WpSettings *settings, const char *path, GError **error) {
    target->name = g_canonicalize_filename(path, NULL);
    target->folder = wp_folder_serve(path, &settings->panel.wording, error);
    target->origin = target->folder ? wp_folder_origin(target->folder) : NULL;
    target->home = g_strdup("/");
    return target->folder != NULL;
}

/* A folder's address bounds the site; one page's address only says where to begin. */
static gboolean open_url(Target *target, const WpSettings *settings, const char *text, GError **error) {
    g_auto(WpUrl) url = {0};
    if (!strstr(text, "://"))
        return wp_refuse(
            error,
            "\"%s\" is neither a folder nor an address; give a folder, or a URL with http:// or https://",
            text);
    if (!wp_url_parse_site(&url, text, error) || !wp_probe_page(settings, &url, error))
        return FALSE;
    target->home = g_strdup(url.path[wp_path_folder_length(url.path)] ? "/" : url.path);
    target->first_page = g_strdup(url.spelling ? url.spelling : url.path);
    target->name = g_strconcat(wp_origin_authority(url.origin), target->home, NULL);
    target->origin = g_steal_pointer(&url.origin);
    return TRUE;
}

static gboolean choose_store(WpSettings *settings, const char *target_name, GError **error) {
    g_autofree char *folder = g_build_filename(g_get_user_data_dir(), "wornpath", NULL);
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return wp_fail(error, "cannot make %s: %s; name a store with --db", folder, g_strerror(errno));
    g_autofree char *label = g_path_get_basename(target_name);
    g_strcanon(label, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".", '-');
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, target_name, -1);
    g_autofree char *path = g_strdup_printf("%s/%.40s-%.8s.db", folder, label, digest);
    return wp_settings_set(settings, "store.db", path, error);
}

static gboolean run(WpCall *call, GError **error) {
    static const char *const defaults[] = {WP_TRIAL_KEYS, "store.db=", NULL};
    if (!wp_serving_read_call(call, FALSE, defaults, error))
        return FALSE;
    WpSettings *settings = call->settings;
    settings->is_trial = TRUE;
    const char *text = call->arguments[0];
    gboolean is_folder = text && g_file_test(text, G_FILE_TEST_IS_DIR);
    g_auto(Target) target = {0};
    if (text && !is_folder && !open_url(&target, settings, text, error))
        return FALSE;
    wp_serving_hold_signals();
    if (is_folder && !open_folder(&target, settings, text, error))
        return FALSE;

    WpServer *server = wp_server_open(settings, error);
    if (!server)
        return FALSE;
    if ((text && !wp_serving_aim_at(settings, server, target.origin, target.home, error)) ||
        (!*settings->store.db && !choose_store(settings, text ? target.name : "browsing", error))) {
        wp_server_close(server, NULL);
        return FALSE;
    }
    return wp_serving_run(call, server, target.first_page, error);
}

const WpCommand wp_try_command = {
    .name = "try",
    .arguments = "[URL|FOLDER]",
    .summary = "Runs the proxy for one person, on a site, a folder or all browsing.",
    .details =
        "One click is enough to make a link. A folder is served as a static site. With no target, set the\n"
        "printed address as your browser's proxy. Each target has its own store unless --db names one.\n",
    .most_arguments = 1,
    .run = run,
};
