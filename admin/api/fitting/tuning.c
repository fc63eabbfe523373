#include "core/fit/tuning.h"
#include "admin/api/fitting/fitting.h"
#include "admin/api/routes.h"
#include "admin/api/steering/control_orders.h"
#include "core/error.h"
#include "core/fit/paths.h"
#include "store/following/held_out.h"
#include "store/owner/fits.h"

#define SEARCH_LEARNING_SHARE 0.6

typedef struct {
    guint learning_end, tuning_end; /* in visits */
    gboolean tries_random;
    WpWeights tuned, random;
} Plan;

/* `tuned` may be NULL. */
static json_t *list_weights(const WpApiCall *call, const WpWeights *present, const WpWeights *tuned) {
    json_t *rows = json_array();
    for (WpWeight i = 0; i < wp_weights_used_by(call->settings->rank.method); i++) {
        const WpWeightKind *kind = wp_weight_kind(i);
        json_array_append_new(rows, json_pack("{ss ss sf sf so*}", "name", kind->name, "meaning",
                                              kind->meaning, "usual", kind->usual, "present", present->of[i],
                                              "tuned", tuned ? json_real(tuned->of[i]) : NULL));
    }
    return rows;
}

static json_t *show_weights(const WpApiCall *call, G_GNUC_UNUSED GError **error) {
    const WpMapSite *site = wp_api_chosen_site(call);
    const WpFit fit = site ? site->fit : (WpFit){.weights = wp_usual_weights()};
    return json_pack("{sb so so}", "has_site", site != NULL, "tuned_at",
                     fit.tuned_at ? wp_api_time(fit.tuned_at) : json_null(), "weights",
                     list_weights(call, &fit.weights, NULL));
}

static gboolean read_weights(const json_t *given, WpWeights *weights, GError **error) {
    if (!json_is_object(given))
        return wp_refuse(error, "weights: give an object with a number for each name");
    const char *name;
    const json_t *value;
    json_object_foreach((json_t *)given, name, value) {
        if (!wp_weights_set(weights, name, json_number_value(value)))
            return wp_refuse(error, "weights: \"%s\" is unknown or out of range; docs/tuning.md lists them",
                             name);
    }
    return TRUE;
}

static gboolean search(WpFitting *fitting, Plan *plan, GError **error) {
    if (!wp_fitting_learn(fitting, plan->learning_end, error))
        return FALSE;
    g_autoptr(GPtrArray) paths = wp_past_paths(fitting->past, plan->learning_end, plan->tuning_end);
    WpTrial trial = wp_fitting_trial(fitting, paths, plan->tries_random ? 44 : 85);
    plan->tuned = wp_tune(&trial, fitting->site, WP_SEARCH_BY_SWARM, fitting->seed);
    trial = wp_fitting_trial(fitting, paths, 85);
    if (plan->tries_random)
        plan->random = wp_tune(&trial, fitting->site, WP_SEARCH_AT_RANDOM, fitting->seed);
    return TRUE;
}

static json_t *score_baselines(WpFitting *fitting, const Plan *plan, const GPtrArray *paths) {
    WpTrial trial = wp_fitting_trial(fitting, paths, 99);
    g_autoptr(GArray) random =
        plan->tries_random ? wp_try_weights(&trial, fitting->site, &plan->random) : NULL;
    trial = wp_fitting_trial(fitting, paths, 100);
    WpRankSettings by_popularity = *trial.settings;
    by_popularity.method = WP_RANK_POPULAR;
    trial.settings = &by_popularity;
    g_autoptr(GArray) popular = wp_trial_run(&trial);
    return json_pack("{so so*}", "popular", wp_api_scores(wp_outcomes_score(popular)), "random_search",
                     random ? wp_api_scores(wp_outcomes_score(random)) : NULL);
}

/* The weights are chosen by now, so the map may learn from the tuning visits too, as a live one has. */
static json_t *test(WpFitting *fitting, const Plan *plan, GError **error) {
    static const char *const verdicts[][2] = {
        [WP_TUNING_BETTER] = {"better", "The tuned weights save more clicks on visits that they never saw."},
        [WP_TUNING_PERHAPS_BETTER] = {"perhaps_better",
                                      "The tuned weights save more clicks on visits that they never saw, but "
                                      "by so little that it may be chance."},
        [WP_TUNING_NO_BETTER] = {"no_better", "The tuned weights save no more clicks on visits that they "
                                              "never saw, so the present ones stay."},
        [WP_TUNING_LOSES_NEXT] = {"loses_next", "The tuned weights save more clicks, but list the next page "
                                                "much less often, so the present ones stay."},
    };
    if (!wp_fitting_learn(fitting, plan->tuning_end, error))
        return NULL;
    g_autoptr(GPtrArray) latest = wp_past_paths(fitting->past, plan->tuning_end, fitting->visits);
    g_autoptr(GPtrArray) paths = wp_paths_sample(latest, WP_MOST_TESTED_CLICKS);
    WpTrial trial = wp_fitting_trial(fitting, paths, (fitting->stage.end + 98) / 2);
    g_autoptr(GArray) before = wp_trial_run(&trial);
    trial = wp_fitting_trial(fitting, paths, 98);
    g_autoptr(GArray) after = wp_try_weights(&trial, fitting->site, &plan->tuned);
    WpScores gain = wp_outcomes_gain(before, after);
    WpTuningVerdict verdict = wp_tuning_verdict(&gain);
    return json_pack("{sb ss ss so so so so so s{si si si} ss}", "improved",
                     verdict <= WP_TUNING_PERHAPS_BETTER, "verdict", verdicts[verdict][0], "summary",
                     verdicts[verdict][1], "before", wp_api_scores(wp_outcomes_score(before)), "after",
                     wp_api_scores(wp_outcomes_score(after)), "gain", wp_api_scores(gain), "baselines",
                     score_baselines(fitting, plan, paths), "weights",
                     list_weights(fitting->call, &fitting->site->fit.weights, &plan->tuned), "visits",
                     "learn", plan->learning_end, "tune", plan->tuning_end - plan->learning_end, "test",
                     paths->len, "pages", wp_visibility_name(fitting->audience.clearance));
}

static gboolean prepare(WpFitting *fitting, const WpApiCall *call, Plan *plan, GError **error) {
    if (!wp_weights_used_by(call->settings->rank.method))
        return wp_refuse(error, "this rank.method has no weights to tune; use blend, rules or spread");
    if (!wp_api_check_fields(call, (const char *const[]){"apply", "seed", "random_search", "weights", NULL},
                             error) ||
        !wp_api_read_switch(call, "random_search", &plan->tries_random, error) ||
        !wp_fitting_open(fitting, call, WP_ALL_TIME(0), error))
        return FALSE;
    if (fitting->visits < WP_LEAST_FITTED_VISITS)
        return wp_fail(error,
                       "too few visits to tune on: the store holds %u with a click, and it takes %d; import "
                       "more logs, or wait for readers",
                       fitting->visits, WP_LEAST_FITTED_VISITS);
    plan->learning_end = (guint)(fitting->visits * SEARCH_LEARNING_SHARE);
    plan->tuning_end = (guint)(fitting->visits * WP_LEARNING_SHARE);
    const json_t *given = json_object_get(call->body, "weights");
    if (!given)
        return search(fitting, plan, error);
    plan->tries_random = FALSE;
    plan->tuned = wp_api_chosen_site(call)->fit.weights;
    return read_weights(given, &plan->tuned, error);
}

json_t *wp_api_tune(const WpApiCall *call, GError **error) {
    g_auto(WpFitting) fitting = {0};
    Plan plan = {0};
    json_auto_t *answer = prepare(&fitting, call, &plan, error) ? test(&fitting, &plan, error) : NULL;
    if (!answer || !wp_fitting_goes_on(&fitting, error))
        return NULL;
    gboolean adopts = fitting.applies && json_is_true(json_object_get(answer, "improved"));
    if (adopts && !wp_store_put_weights(call->store, fitting.audience.site, &plan.tuned,
                                        g_get_real_time() / 1000, error))
        return NULL;
    json_object_set_new(answer, "applied", json_boolean(adopts));
    return json_incref(adopts && call->proxy ? wp_api_once_in_effect(call, answer) : answer);
}

json_t *wp_api_reset_tuning(const WpApiCall *call, GError **error) {
    const WpMapSite *site = wp_api_site_to_fit(call, error);
    if (!site || !wp_store_put_weights(call->store, site->id, NULL, 0, error))
        return NULL;
    json_t *answer = json_pack("{sb}", "reset", site->fit.tuned_at != 0);
    return call->proxy ? wp_api_once_in_effect(call, answer) : answer;
}

const WpApiRoute wp_api_tuning_routes[] = {
    {"GET", "tuning", show_weights},
    {WP_API_JOB, "jobs/tune", wp_api_tune},
    {"POST", "tuning/reset", wp_api_reset_tuning},
    {0},
};
