#include "core/fit/tuning.h"

#include <math.h>

#include "core/arrays.h"
#include "core/fit/corpus.h"
#include "core/fit/swarm.h"

/* The share of steps whose next page is listed may fall by this much for the sake of clicks saved. */
#define MOST_NEXT_LOST 0.02
#define PARTICLES 12
#define ROUNDS 15
#define TOP_SPEED 0.25
#define CLICKS_A_TRY 3000
#define CLICKS_A_FINAL 25000
#define AVERAGED_TRIES 20
/* The search keeps well inside the limit on next pages, since other visits will judge it. Each point beyond
 * costs this many clicks a visit. */
#define FREE_NEXT_LOSS (MOST_NEXT_LOST / 4)
#define COST_A_POINT 0.1

typedef struct {
    double position[WP_WEIGHT_COUNT]; /* from 0 to 1, on a logarithmic scale with the usual weight midway */
    double score;
} Try;

typedef struct {
    WpTrial trial;
    WpMapSite *site;
    guint dimensions;
    double present_next;
    GArray *tries;
} Tuning;

guint wp_weights_used_by(WpRankMethod method) {
    return method == WP_RANK_BLEND    ? WP_WEIGHT_COUNT
           : method == WP_RANK_SPREAD ? WP_WEIGHT_WRITTEN_PRIOR + 1
           : method == WP_RANK_RULES  ? WP_WEIGHT_SYMMETRY + 1
                                      : 0;
}

GArray *wp_try_weights(const WpTrial *trial, WpMapSite *site, const WpWeights *weights) {
    const WpWeights present = site->fit.weights;
    site->fit.weights = *weights;
    GArray *outcomes = wp_trial_run(trial);
    site->fit.weights = present;
    return outcomes;
}

/* To three digits, so that what is printed is what was tried. */
static double rounded(double value) {
    double scale = pow(10, 2 - floor(log10(value)));
    return round(value * scale) / scale;
}

static WpWeights weights_at(const Tuning *tuning, const double *position) {
    WpWeights weights = tuning->site->fit.weights;
    for (guint i = 0; i < tuning->dimensions; i++)
        weights.of[i] =
            rounded(wp_weight_kind(i)->usual * pow(wp_weight_kind(i)->reach, 2 * position[i] - 1));
    return weights;
}

static WpScores scores_of(const Tuning *tuning, const WpWeights *weights) {
    g_autoptr(GArray) outcomes = wp_try_weights(&tuning->trial, tuning->site, weights);
    return wp_outcomes_score(outcomes);
}

static double worth_of(const Tuning *tuning, const WpWeights *weights) {
    WpScores scores = scores_of(tuning, weights);
    double points_lost = 100 * (tuning->present_next - scores.next.value - FREE_NEXT_LOSS);
    return scores.clicks_saved.value - COST_A_POINT * MAX(0, points_lost);
}

/* Gives the worth of the present weights there. */
static double use_paths(Tuning *tuning, const GPtrArray *paths) {
    tuning->trial.paths = paths;
    WpScores present = scores_of(tuning, &tuning->site->fit.weights);
    tuning->present_next = present.next.value;
    return present.clicks_saved.value;
}

static double try_position(const double *position, void *data) {
    Tuning *tuning = data;
    WpWeights weights = weights_at(tuning, position);
    Try try = {.score = worth_of(tuning, &weights)};
    for (guint i = 0; i < tuning->dimensions; i++)
        try.position[i] = position[i];
    g_array_append_val(tuning->tries, try);
    return try.score;
}

static void explore(Tuning *tuning, WpWeightSearch search, guint32 seed, const WpWatch *watch) {
    double present[WP_WEIGHT_COUNT];
    for (guint i = 0; i < WP_WEIGHT_COUNT; i++)
        present[i] = (1 + log(tuning->site->fit.weights.of[i] / wp_weight_kind(i)->usual) /
                              log(wp_weight_kind(i)->reach)) /
                     2;
    gboolean moves = search == WP_SEARCH_BY_SWARM;
    WpSwarmSearch swarm = {.rules = WP_USUAL_SWARM(TOP_SPEED),
                           .dimensions = tuning->dimensions,
                           .particles = moves ? PARTICLES : PARTICLES * ROUNDS,
                           .rounds = moves ? ROUNDS : 1,
                           .starts = present,
                           .start_count = 1,
                           .score = try_position,
                           .data = tuning,
                           .watch = watch};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    double best[WP_WEIGHT_COUNT];
    wp_swarm_search(&swarm, random, best);
}

WP_DEFINE_FALLING(best_first, Try, .score)

static WpWeights mean_of_best(const Tuning *tuning, guint count) {
    double position[WP_WEIGHT_COUNT] = {0};
    for (guint try = 0; try < count; try++)
        for (guint i = 0; i < tuning->dimensions; i++)
            position[i] += g_array_index(tuning->tries, Try, try).position[i] / count;
    return weights_at(tuning, position);
}

WpWeights wp_tune(const WpTrial *trial, WpMapSite *site, WpWeightSearch search, guint32 seed) {
    g_autoptr(GArray) tries = g_array_new(FALSE, FALSE, sizeof(Try));
    g_autoptr(GPtrArray) few = wp_paths_sample(trial->paths, CLICKS_A_TRY);
    g_autoptr(GPtrArray) many = wp_paths_sample(trial->paths, CLICKS_A_FINAL);
    Tuning tuning = {*trial, site, wp_weights_used_by(trial->settings->method), 0, tries};
    WpStage stage = {.whole = trial->watch};
    tuning.trial.watch = &(WpWatch){.stop = wp_watch_stop(trial->watch)};
    use_paths(&tuning, few);
    explore(&tuning, search, seed, wp_stage_until(&stage, 90));
    WpWeights chosen = site->fit.weights;
    if (tries->len < AVERAGED_TRIES)
        return chosen;

    /* The best try owes part of its lead to the sample, which the mean of the best few does less. */
    g_array_sort(tries, best_first);
    const WpWeights finalists[] = {mean_of_best(&tuning, AVERAGED_TRIES), mean_of_best(&tuning, 1)};
    const WpWatch *watch = wp_stage_until(&stage, 100);
    double best = use_paths(&tuning, many);
    for (gsize i = 0; i < G_N_ELEMENTS(finalists) && wp_watch_tell(watch, i + 1, G_N_ELEMENTS(finalists) + 1);
         i++) {
        double worth = worth_of(&tuning, &finalists[i]);
        chosen = worth > best ? finalists[i] : chosen;
        best = MAX(best, worth);
    }
    return chosen;
}

WpTuningVerdict wp_tuning_verdict(const WpScores *gain) {
    if (gain->clicks_saved.value <= 0)
        return WP_TUNING_NO_BETTER;
    if (gain->next.value < -MOST_NEXT_LOST)
        return WP_TUNING_LOSES_NEXT;
    return gain->clicks_saved.value > gain->clicks_saved.margin ? WP_TUNING_BETTER : WP_TUNING_PERHAPS_BETTER;
}
