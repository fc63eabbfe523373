#include <string.h>

#include "cli/call.h"
#include "cli/simulate/experiment.h"
#include "core/error.h"

static const WpExperiment *const experiments[] = {
    &wp_nouns_experiment,       &wp_maze_experiment,       &wp_ants_experiment,
    &wp_specialists_experiment, &wp_coalitions_experiment,
};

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
    return wp_experiment_run(experiment, &named, error);
}

const WpCommand wp_simulate_command = {
    .name = "simulate",
    .arguments = "NAME",
    .summary = "Runs the experiments of the papers behind wornpath.",
    .run = run,
};
