#include "core/experiments/nouns/arms.h"

#include <math.h>

#define CLICKS_A_REPORT 1000
/* A search costs as much as a hundred clicks, so a run asks for so many nouns at most. */
#define NOUNS_ASKED 50

WpNounSettings wp_noun_arm_settings(WpNounArm arm, const WpLearnSettings *learn, const WpRankSettings *rank) {
    WpNounSettings settings = {*learn, *rank,
                               .tells_place = arm == WP_NOUNS_DISCOUNT || arm >= WP_NOUNS_CARE};
    settings.rank.method = arm == WP_NOUNS_BLEND ? WP_RANK_BLEND : WP_RANK_RULES;
    settings.rank.rotates &= arm >= WP_NOUNS_ROTATION;
    if (arm <= WP_NOUNS_SYMMETRY) {
        settings.learn.half_life = 0;
        settings.learn.dwell = FALSE;
        settings.learn.min_visitors = settings.rank.min_visitors = 1;
    }
    if (arm < WP_NOUNS_SYMMETRY)
        settings.learn.bonuses.of[WP_RULE_SYMMETRY] = 0;
    if (arm < WP_NOUNS_TRANSITIVITY)
        settings.learn.bonuses.of[WP_RULE_TRANSITIVITY] = 0;
    settings.rank.bonuses = settings.learn.bonuses;
    return settings;
}

static void add_recall(const WpNounPlan *plan, const WpNounWeb *web, guint run, WpNounRecall *mean) {
    guint count = wp_associations_count(plan->nouns);
    guint stride = (count + NOUNS_ASKED - 1) / NOUNS_ASKED;
    guint asked = 0;
    WpNounRecall sum = {0};
    for (guint noun = run % stride; noun < count; noun += stride) {
        const GArray *best = wp_associations_of(plan->nouns, noun);
        if (best->len < 2)
            continue;
        const guint clues[] = {g_array_index(best, WpAssociate, 0).to,
                               g_array_index(best, WpAssociate, 1).to};
        WpNounList found = wp_noun_web_search(web, plan->search, clues, G_N_ELEMENTS(clues));
        asked++;
        sum.first += found.count > 0 && found.nouns[0] == noun;
        for (guint i = 0; i < found.count; i++)
            sum.in_ten += found.nouns[i] == noun;
    }
    mean->first += asked ? sum.first / asked / plan->runs : NAN;
    mean->in_ten += asked ? sum.in_ten / asked / plan->runs : NAN;
}

/* Welford's running mean; until the last run, `deviation` holds the sum of squares. */
static void measure(const WpNounPlan *plan, const WpNounWeb *web, guint run, WpNounStage *stage) {
    double quality = wp_noun_web_quality(web, FALSE);
    double surprise = quality - stage->quality;
    stage->quality += surprise / (run + 1);
    stage->deviation += surprise * (quality - stage->quality);
    stage->as_shown += (wp_noun_web_quality(web, TRUE) - stage->as_shown) / (run + 1);
    if (run == 0)
        stage->ten = wp_noun_web_links(web, plan->word, 0);
    if (run + 1 == plan->runs)
        stage->deviation = run ? sqrt(stage->deviation / run) : NAN;
}

WpNounOutcome wp_noun_arm_run(const WpNounPlan *plan, const WpNounSettings *settings, const WpWatch *watch) {
    WpNounOutcome outcome = {.stages = g_new0(WpNounStage, plan->stages->len),
                             .found = g_new0(WpNounList, (gsize)plan->clues->len * plan->runs)};
    guint64 clicks_a_run = g_array_index(plan->stages, guint, plan->stages->len - 1);
    for (guint run = 0; run < plan->runs; run++) {
        g_autoptr(WpMap) map = wp_noun_map_new(plan->nouns);
        g_autoptr(WpNounWeb) web =
            wp_noun_web_new(map, plan->nouns, &plan->habits, settings, plan->seed, run);
        for (guint stage = 0, clicks = 0; stage < plan->stages->len; stage++) {
            for (; clicks < g_array_index(plan->stages, guint, stage); clicks++) {
                if (clicks % CLICKS_A_REPORT == 0 &&
                    !wp_watch_tell(watch, run * clicks_a_run + clicks, plan->runs * clicks_a_run))
                    return outcome;
                wp_noun_web_click(web);
            }
            measure(plan, web, run, &outcome.stages[stage]);
        }
        add_recall(plan, web, run, &outcome.recall);
        for (guint i = 0; i < plan->clues->len; i++) {
            const WpNounClues *clues = &g_array_index(plan->clues, WpNounClues, i);
            outcome.found[i * plan->runs + run] =
                wp_noun_web_search(web, plan->search, clues->nouns, clues->count);
        }
    }
    return outcome;
}

void wp_noun_outcome_clear(WpNounOutcome *outcome) {
    g_free(outcome->stages);
    g_free(outcome->found);
}
