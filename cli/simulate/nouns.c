#include "cli/simulate/experiment.h"
#include "core/error.h"

static gboolean run(G_GNUC_UNUSED WpTrial *trial, GError **error) {
    return wp_fail(error, "this experiment is not built yet");
}

static const WpParameter PARAMETERS[] = {{0}};

const WpExperiment wp_nouns_experiment = {
    .name = "nouns",
    .title = "The noun web",
    .summary = "A web of nouns that learns its links from simulated readers.",
    .parameters = PARAMETERS,
    .run = run,
};
