/* core/fit/tuning.h: finds the weights under which a site's lists would have saved most clicks.
 * Threads: the site is changed while weights are tried, so its map must be the caller's alone. */
#pragma once
#include "core/rank/evaluation.h"

typedef enum {
    WP_SEARCH_BY_SWARM,
    WP_SEARCH_AT_RANDOM, /* with as many tries, as a baseline */
} WpWeightSearch;

/* How many of the weights, from the first, have a say in the method. */
guint wp_weights_used_by(WpRankMethod method);

/* `site` is of the trial's map. Gives its present weights if none do better on the trial's paths. */
WpWeights wp_tune(const WpTrial *trial, WpMapSite *site, WpWeightSearch search, guint32 seed);

/* As wp_trial_run, were these the site's weights. */
GArray *wp_try_weights(const WpTrial *trial, WpMapSite *site, const WpWeights *weights);

typedef enum {
    WP_TUNING_BETTER,
    WP_TUNING_PERHAPS_BETTER, /* by less than chance could make it */
    WP_TUNING_NO_BETTER,
    WP_TUNING_LOSES_NEXT,
} WpTuningVerdict;

WpTuningVerdict wp_tuning_verdict(const WpScores *gain);
