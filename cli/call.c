#include "cli/call.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/error.h"

/* Text options are read as file names, which GLib leaves in their own bytes whatever the locale. */
typedef struct {
    char *db, *site;
} Common;

static void common_clear(Common *common) {
    g_free(common->db);
    g_free(common->site);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Common, common_clear)

static gboolean assign_all(WpSettings *settings, const char *const *assignments, GError **error) {
    for (; assignments && *assignments; assignments++)
        if (!wp_settings_assign(settings, *assignments, error))
            return FALSE;
    return TRUE;
}

static gboolean parse_options(WpCall *call, const GOptionEntry *own_options, Common *common, GError **error) {
    const GOptionEntry options[] = {
        {"db", 0, 0, G_OPTION_ARG_FILENAME, &common->db,
         "The store: a file, or a postgresql:// URL (default: wornpath.db)", "FILE"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &call->config, "An INI file of keys", "FILE"},
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &call->assignments, "Overrides one key; repeatable",
         "SECTION.KEY=VALUE"},
        {"site", 0, 0, G_OPTION_ARG_FILENAME, &common->site, "The address at which readers reach the site",
         "URL"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &call->wants_json, "Prints JSON", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &call->arguments, NULL,
         call->command->arguments},
        G_OPTION_ENTRY_NULL,
    };
    g_autofree char *program = g_strconcat("wornpath ", call->command->name, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, call->command->summary);
    g_option_context_set_description(context, call->command->details);
    if (own_options)
        g_option_context_add_main_entries(context, own_options, NULL);
    g_option_context_add_main_entries(context, options, NULL);
    g_autoptr(GError) failure = NULL;
    if (!g_option_context_parse(context, &call->argc, &call->argv, &failure))
        return wp_refuse(error, "%s; see %s --help", failure->message, program);
    if (!call->arguments)
        call->arguments = g_new0(char *, 1);
    guint count = g_strv_length(call->arguments);
    if (count < call->command->least_arguments || count > call->command->most_arguments)
        return wp_refuse(error, "too %s arguments; call it as %s [OPTION...] %s",
                         count < call->command->least_arguments ? "few" : "many", program,
                         call->command->arguments);
    return TRUE;
}

WpSettings *wp_call_read_settings(const WpCall *call, GError **error) {
    g_autoptr(WpSettings) settings = wp_settings_new();
    gboolean ok = assign_all(settings, call->own_defaults, error) &&
                  (!call->config || wp_settings_read_file(settings, call->config, error)) &&
                  assign_all(settings, (const char *const *)call->assignments, error);
    for (guint i = 0; ok && i < call->keyed_options->len; i += 2)
        ok = wp_settings_set(settings, call->keyed_options->pdata[i], call->keyed_options->pdata[i + 1],
                             error);
    return ok ? g_steal_pointer(&settings) : NULL;
}

gboolean wp_call_set_option(WpCall *call, const char *key, const char *value, GError **error) {
    if (!value)
        return TRUE;
    g_ptr_array_add(call->keyed_options, g_strdup(key));
    g_ptr_array_add(call->keyed_options, g_strdup(value));
    return wp_settings_set(call->settings, key, value, error);
}

gboolean wp_call_read(WpCall *call, const GOptionEntry *own_options, const char *const *own_defaults,
                      GError **error) {
    g_auto(Common) common = {0};
    call->own_defaults = own_defaults;
    call->keyed_options = g_ptr_array_new_with_free_func(g_free);
    return parse_options(call, own_options, &common, error) &&
           (call->settings = wp_call_read_settings(call, error)) &&
           wp_call_set_option(call, "store.db", common.db, error) &&
           wp_call_set_option(call, "server.site", common.site, error);
}

void wp_call_clear(WpCall *call) {
    g_clear_pointer(&call->config, g_free);
    g_clear_pointer(&call->assignments, g_strfreev);
    g_clear_pointer(&call->keyed_options, g_ptr_array_unref);
    g_clear_pointer(&call->settings, wp_settings_free);
    g_clear_pointer(&call->arguments, g_strfreev);
}

gboolean wp_call_reads_lines(const WpCall *call) {
    return call->arguments[0] && !call->arguments[1] && g_str_equal(call->arguments[0], "-");
}

gboolean wp_call_each_line(gboolean (*answer)(const char *line, void *data, GError **error), void *data,
                           GError **error) {
    char *line = NULL;
    size_t room = 0;
    gboolean ok = TRUE;
    for (guint number = 1; ok && getline(&line, &room, stdin) >= 0; number++) {
        const char *text = g_strchomp(line);
        ok = answer(g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3 : text, data, error);
        if (!ok)
            g_prefix_error(error, "line %u: ", number);
        fflush(stdout); /* a script may wait for each answer */
    }
    free(line);
    return ok;
}
