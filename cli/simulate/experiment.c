#include "cli/simulate/experiment.h"

#include <stdio.h>

#include "cli/output.h"
#include "core/error.h"
#include "templates/experiments/page.h"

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
    json_auto_t *data =
        json_pack("{ss sO sO}", "name", experiment->name, "options",
                  json_object_get(trial->result, "options"), "figures", wp_figures_json(trial->figures));
    g_autoptr(GString) page = wp_render_experiment(experiment->title, experiment->summary, data);
    return wp_write_page(page, file, trial->call->settings->store.db, error);
}

gboolean wp_experiment_run(const WpExperiment *experiment, WpCall *call, GError **error) {
    g_autofree void *settings = g_malloc0(experiment->settings_size);
    g_auto(WpProgress) progress = {.label = "Simulating"};
    g_autoptr(WpFigures) figures = wp_figures_new();
    const WpWatch watch = {wp_progress_show, &progress, NULL};
    WpSimulation trial = {.call = call, .settings = settings, .watch = &watch, .figures = figures};

    g_autoptr(GArray) options = g_array_new(FALSE, FALSE, sizeof(Option));
    g_array_set_clear_func(options, option_clear);
    for (const WpParameter *parameter = experiment->parameters; parameter->name; parameter++)
        add_option(options, parameter, settings);
    add_option(options, &SEED, &trial.seed);
    g_autofree char *html = NULL;
    if (!read_options(call, options, &html, error))
        return FALSE;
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

gboolean wp_within_limit(const char *product, double amount, double most, GError **error) {
    return amount <= most || wp_refuse(error, "%s comes to %.3g, and the limit is %.3g; lower one of them",
                                       product, amount, most);
}
