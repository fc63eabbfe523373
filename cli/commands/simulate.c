#include <glib/gstdio.h>
#include <string.h>

#include "cli/call.h"
#include "cli/folder.h"
#include "cli/output.h"
#include "cli/serving.h"
#include "core/error.h"
#include "lab/experiment.h"
#include "lab/noun_site.h"

static const WpExperiment *const experiments[] = {
    &wp_nouns_experiment,       &wp_maze_experiment,       &wp_ants_experiment,
    &wp_specialists_experiment, &wp_coalitions_experiment,
};

static const WpParameter SEED = {"seed", 0, WP_WHOLE(0, G_MAXUINT32), "1",
                                 "The same seed gives the same result"};

typedef struct {
    const WpParameter *parameter;
    void *field;
    char *typed, *help;
} Option;

static void option_clear(void *data) {
    Option *option = data;
    wp_value_clear(&option->parameter->form, option->field);
    g_free(option->typed);
    g_free(option->help);
}

static char *help_for(const WpParameter *parameter) {
    const WpValueForm *form = &parameter->form;
    if (form->kind >= WP_VALUE_COUNT)
        return g_strdup_printf("%s (%.10g to %.10g%s%s)", parameter->meaning, form->least, form->most,
                               parameter->usual ? "; default: " : "",
                               parameter->usual ? parameter->usual : "");
    return parameter->usual ? g_strdup_printf("%s (default: %s)", parameter->meaning, parameter->usual)
                            : g_strdup(parameter->meaning);
}

static void add_option(GArray *options, const WpParameter *parameter, void *settings) {
    Option option = {parameter, (char *)settings + parameter->offset, NULL, help_for(parameter)};
    g_array_append_val(options, option);
}

static GOptionEntry entry_for(Option *option) {
    const WpValueForm *form = &option->parameter->form;
    const char *name = option->parameter->name;
    if (form->kind == WP_VALUE_SWITCH)
        return (GOptionEntry){name, 0, 0, G_OPTION_ARG_NONE, option->field, option->help, NULL};
    const char *placeholder = form->kind == WP_VALUE_REAL    ? "X"
                              : form->kind >= WP_VALUE_COUNT ? "N"
                                                             : form->words;
    return (GOptionEntry){name, 0, 0, G_OPTION_ARG_FILENAME, &option->typed, option->help, placeholder};
}

static gboolean read_options(WpCall *call, GArray *options, char **html, GError **error) {
    g_autofree GOptionEntry *entries = g_new0(GOptionEntry, options->len + 2);
    for (guint i = 0; i < options->len; i++)
        entries[i] = entry_for(&g_array_index(options, Option, i));
    entries[options->len] = (GOptionEntry){
        "html", 0, 0, G_OPTION_ARG_FILENAME, html, "Writes one page with plots; - is standard output",
        "FILE"};
    if (!wp_call_read(call, entries, NULL, error))
        return FALSE;
    if (call->wants_json && g_strcmp0(*html, "-") == 0)
        return wp_refuse(error, "--json and --html - both use standard output; name a file for --html");
    for (guint i = 0; i < options->len; i++) {
        const Option *option = &g_array_index(options, Option, i);
        const char *text = option->typed ? option->typed : option->parameter->usual;
        if (text && !wp_value_read(&option->parameter->form, text, option->field, error)) {
            g_prefix_error(error, "--%s: ", option->parameter->name);
            return FALSE;
        }
    }
    return TRUE;
}

static json_t *value_of(const Option *option) {
    WpValueKind kind = option->parameter->form.kind;
    const char *text = option->typed ? option->typed : option->parameter->usual;
    if (kind == WP_VALUE_SWITCH)
        return json_boolean(*(gboolean *)option->field);
    if (!text && !(kind == WP_VALUE_COUNT && *(guint *)option->field))
        return json_null();
    if (kind == WP_VALUE_REAL)
        return json_real(*(double *)option->field);
    return kind >= WP_VALUE_COUNT ? json_integer(*(guint *)option->field) : wp_json_text(text);
}

static json_t *values_of(const GArray *options) {
    json_t *values = json_object();
    for (guint i = 0; i < options->len; i++) {
        const Option *option = &g_array_index(options, Option, i);
        json_object_set_new(values, option->parameter->name, value_of(option));
    }
    return values;
}

static gboolean write_page(const WpExperiment *experiment, const WpSimulation *trial, const char *file,
                           GError **error) {
    json_auto_t *data = json_pack("{ss sO sO}", "name", experiment->name, "options",
                                  json_object_get(trial->result, "options"), "figures", trial->figures);
    g_autoptr(GString) page = wp_render_experiment(experiment->title, experiment->summary, data);
    return wp_write_page(page, file, trial->site->store.db, error);
}

static void remove_folder(const char *folder) {
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *file = g_build_filename(folder, name, NULL);
        g_remove(file);
    }
    g_rmdir(folder);
}

static gboolean choose_settings(WpSettings *settings, char **scratch, GError **error) {
    static const char *const keys[] = {WP_TRIAL_KEYS,
                                       "server.site=",
                                       "crawl.enabled=off",
                                       "rank.method=rules",
                                       "learn.dwell=off", /* there is nothing to read */

                                       "panel.heading=Which is most related?",
                                       "panel.search=Find a noun",
                                       "panel.next=",
                                       "panel.shortcuts="};
    settings->is_trial = TRUE;
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        if (!wp_settings_assign(settings, keys[i], error))
            return FALSE;
    g_autoptr(GError) failure = NULL;
    *scratch = g_dir_make_tmp("wornpath-nouns-XXXXXX", &failure);
    if (!*scratch)
        return wp_fail(error, "%s; set TMPDIR to a folder that this user can write", failure->message);
    g_autofree char *db = g_build_filename(*scratch, "nouns.db", NULL);
    return wp_settings_set(settings, "store.db", db, error);
}

static gboolean serve_nouns_from(WpCall *call, const WpNounPlan *plan, guint head_start, GError **error) {
    WpSettings *settings = call->settings;
    g_autoptr(WpNounSite) site = wp_noun_site_new(plan);
    g_autoptr(WpFolder) folder = wp_folder_serve_handler(wp_noun_site_respond, site, error);
    WpServer *server = folder ? wp_server_open(settings, error) : NULL;
    if (!server)
        return FALSE;
    g_autofree char *origin = wp_folder_origin(folder);
    if (!wp_serving_aim_at(settings, server, origin, "/", error) ||
        !wp_noun_site_fill_store(settings, plan, head_start, error)) {
        wp_server_close(server, NULL);
        return FALSE;
    }
    g_message("this store goes when the server stops; to keep it: wornpath backup --db %s FILE",
              settings->store.db);
    return wp_serving_run(call, server, NULL, error);
}

/* The store is a temporary one, whatever the call names. */
static gboolean serve_nouns(const WpSimulation *trial, const WpNounPlan *plan, guint head_start,
                            GError **error) {
    g_autofree char *scratch = NULL;
    wp_serving_hold_signals();
    gboolean ok = choose_settings(trial->site, &scratch, error) &&
                  serve_nouns_from(trial->call, plan, head_start, error);
    if (scratch)
        remove_folder(scratch);
    return ok;
}

static gboolean run_experiment(const WpExperiment *experiment, WpCall *call, GError **error) {
    g_autofree void *settings = g_malloc0(experiment->settings_size);
    g_auto(WpProgress) progress = {.label = "Simulating"};
    json_auto_t *figures = json_array();
    const WpWatch watch = {wp_progress_show, &progress, NULL};
    WpSimulation trial = {.set_key = wp_settings_set,
                          .serve_nouns = serve_nouns,
                          .call = call,
                          .settings = settings,
                          .watch = &watch,
                          .figures = figures};

    g_autoptr(GArray) options = g_array_new(FALSE, FALSE, sizeof(Option));
    g_array_set_clear_func(options, option_clear);
    for (const WpParameter *parameter = experiment->parameters; parameter->name; parameter++)
        add_option(options, parameter, settings);
    add_option(options, &SEED, &trial.seed);
    g_autofree char *html = NULL;
    if (!read_options(call, options, &html, error))
        return FALSE;
    trial.site = call->settings;
    trial.html = html;

    G_GNUC_UNUSED g_autoptr(GRand) random = trial.random = g_rand_new_with_seed(trial.seed);
    gboolean ok = experiment->run(&trial, error);
    json_auto_t *result = trial.result;
    wp_progress_clear(&progress);
    if (!ok || !result)
        return ok;
    json_object_update_new(
        result, json_pack("{sI so}", "seed", (json_int_t)trial.seed, "options", values_of(options)));
    if (call->wants_json)
        wp_print_json(json_incref(result));
    else if (g_strcmp0(html, "-") != 0)
        wp_figures_print(figures);
    return !html || write_page(experiment, &trial, html, error);
}

/* Takes the experiment's name out of the call. Options may stand before it. */
static const WpExperiment *take_experiment(WpCall *call) {
    for (int index = 1; index < call->argc; index++) {
        for (gsize i = 0; i < G_N_ELEMENTS(experiments); i++) {
            if (!g_str_equal(call->argv[index], experiments[i]->name))
                continue;
            memmove(call->argv + index, call->argv + index + 1,
                    (gsize)(call->argc-- - index) * sizeof *call->argv);
            return experiments[i];
        }
    }
    return NULL;
}

static char *list_experiments(void) {
    GString *list = g_string_new("Experiments:\n");
    for (gsize i = 0; i < G_N_ELEMENTS(experiments); i++)
        g_string_append_printf(list, "  %-12s %s\n", experiments[i]->name, experiments[i]->summary);
    return g_string_free(g_string_append(list, "\nwornpath simulate NAME --help lists its options.\n"),
                         FALSE);
}

/* Reading the call is what answers --help. */
static gboolean refuse_without_experiment(WpCall *call, GError **error) {
    g_autofree char *details = list_experiments();
    WpCommand command = wp_simulate_command;
    command.details = details;
    g_auto(WpCall) listing = {.command = &command, .argc = call->argc, .argv = call->argv};
    wp_call_read(&listing, NULL, NULL, NULL);
    g_autoptr(GString) names = g_string_new("");
    for (gsize i = 0; i < G_N_ELEMENTS(experiments); i++)
        g_string_append_printf(names, "%s%s", i ? "|" : "", experiments[i]->name);
    return wp_refuse(error, "name an experiment: wornpath simulate %s", names->str);
}

static gboolean run(WpCall *call, GError **error) {
    const WpExperiment *experiment = take_experiment(call);
    if (!experiment)
        return refuse_without_experiment(call, error);
    g_autofree char *name = g_strconcat("simulate ", experiment->name, NULL);
    const WpCommand command = {
        .name = name, .arguments = "", .summary = experiment->summary, .details = experiment->details};
    g_auto(WpCall) named = {.command = &command, .argc = call->argc, .argv = call->argv};
    return run_experiment(experiment, &named, error);
}

const WpCommand wp_simulate_command = {
    .name = "simulate",
    .arguments = "NAME",
    .summary = "Runs the experiments of the papers behind wornpath.",
    .run = run,
};
