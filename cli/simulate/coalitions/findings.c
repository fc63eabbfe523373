#include "cli/simulate/coalitions/findings.h"

#define PAPERS_RUNS 10
#define SIGNIFICANT 0.05
#define LEAST_SHOWN_P 0.001

const char *const wp_society_arm_keys[WP_SOCIETY_ARMS] = {"adaptive", "baseline"};
static const char *const ARM_NAMES[WP_SOCIETY_ARMS] = {"Adaptive", "Baseline"};

static const struct {
    const char *key, *name;
    const char *chart_note; /* NULL: it has no chart */
} MEASURES[WP_SOCIETY_MEASURES] = {
    [WP_SOCIETY_QUALITY] = {"quality", "Quality",
                            "The paper's Q. It mostly rewards clusters of unequal size."},
    [WP_SOCIETY_SILHOUETTE] = {"silhouette", "Silhouette", "Near 1 when clusters are tight and far apart."},
    [WP_SOCIETY_FITNESS] = {"fitness", "Fitness", "It is 1 for an agent that calls no node undesirable."},
    [WP_SOCIETY_DIVERSITY] = {"diversity", "Diversity", "0 when a cluster agrees on the kind of every node."},
    [WP_SOCIETY_CAREFREE] = {"without_undesirable", "Share with no undesirable node", NULL},
    [WP_SOCIETY_WITHIN] = {"agreement_within", "Kinds shared within clusters", NULL},
    [WP_SOCIETY_BETWEEN] = {"agreement_between", "Kinds shared between clusters", NULL},
    [WP_SOCIETY_CORNERS] = {"in_corners", "Share in the corners", NULL},
};

static const WpSocietyStage *stage_at(const WpSocietyRuns *runs, guint index) {
    return &g_array_index(runs->stages, WpSocietyStage, index);
}

static const WpSocietyStage *last_stage(const WpSocietyRuns *runs) {
    return stage_at(runs, runs->stages->len - 1);
}

static double p_of(const WpSocietyStage *stage, WpSocietyMeasure measure) {
    return wp_welch_p(&stage->measures[WP_SOCIETY_ADAPTIVE][measure],
                      &stage->measures[WP_SOCIETY_BASELINE][measure]);
}

static void add_p(WpFigure *table, double p) {
    if (p < LEAST_SHOWN_P)
        wp_cell_figure(table, "< " G_STRINGIFY(LEAST_SHOWN_P));
    else
        wp_cell_number(table, p, 3);
}

static void tabulate_ends(WpFigures *figures, const WpSocietyRuns *runs) {
    const WpSocietyStage *last = last_stage(runs);
    g_autofree char *title = g_strdup_printf("After %u cycles", last->cycle);
    g_autofree char *note =
        g_strdup_printf("Means over runs: %u. The baseline's agents never change their maps. p is "
                        "from Welch's t-test, and needs two runs.",
                        runs->count);
    WpFigure *table = wp_figures_table(figures, title, note,
                                       (const char *[]){"Measure", "At the start", "Adaptive", "Std. error",
                                                        "Baseline", "Std. error", "p", NULL});
    for (WpSocietyMeasure measure = 0; measure < WP_SOCIETY_MEASURES; measure++) {
        wp_cell_text(table, MEASURES[measure].name);
        wp_cell_number(table, wp_sample_mean(&stage_at(runs, 0)->measures[WP_SOCIETY_ADAPTIVE][measure]), 2);
        for (WpSocietyArm arm = 0; arm < WP_SOCIETY_ARMS; arm++) {
            wp_cell_number(table, wp_sample_mean(&last->measures[arm][measure]), 2);
            wp_cell_number(table, wp_sample_error(&last->measures[arm][measure]), 2);
        }
        add_p(table, p_of(last, measure));
    }
}

/* Would the paper's ten runs have been enough? */
static json_t *test_in_batches(WpFigures *figures, const WpSocietyRuns *runs) {
    guint batches = runs->count / PAPERS_RUNS;
    guint significant = 0;
    for (guint batch = 0; batch < batches; batch++) {
        WpSample samples[WP_SOCIETY_ARMS] = {0};
        for (WpSocietyArm arm = 0; arm < WP_SOCIETY_ARMS; arm++)
            for (guint run = batch * PAPERS_RUNS; run < (batch + 1) * PAPERS_RUNS; run++)
                wp_sample_add(&samples[arm], runs->qualities[arm][run]);
        const WpSample *adaptive = &samples[WP_SOCIETY_ADAPTIVE];
        const WpSample *baseline = &samples[WP_SOCIETY_BASELINE];
        significant += adaptive->mean > baseline->mean && wp_welch_p(adaptive, baseline) < SIGNIFICANT;
    }
    if (batches > 1)
        wp_figures_note(figures, "Of %u batches of %d runs, %u show a gain in quality with p < %g.", batches,
                        PAPERS_RUNS, significant, SIGNIFICANT);
    return json_pack("{si si}", "count", batches, "significant", significant);
}

static gboolean is_round(guint cycle) {
    while (cycle && cycle % 10 == 0)
        cycle /= 10;
    return cycle <= 1 || cycle == 5;
}

static void tabulate_stages(WpFigures *figures, const WpSocietyRuns *runs) {
    const char *columns[] = {"Cycle",   "Quality",  "Baseline",  "p",        "Silhouette", "Baseline",
                             "Fitness", "Baseline", "Diversity", "Baseline", NULL};
    WpFigure *table =
        wp_figures_table(figures, "On the way", "Each measure with adaptation, then without.", columns);
    for (guint i = 0; i < runs->stages->len; i++) {
        const WpSocietyStage *stage = stage_at(runs, i);
        if (!is_round(stage->cycle) && stage != last_stage(runs))
            continue;
        wp_cell_number(table, stage->cycle, 0);
        for (WpSocietyMeasure measure = 0; measure <= WP_SOCIETY_DIVERSITY; measure++) {
            for (WpSocietyArm arm = 0; arm < WP_SOCIETY_ARMS; arm++)
                wp_cell_number(table, stage->measures[arm][measure].mean, 2);
            if (measure == WP_SOCIETY_QUALITY)
                add_p(table, p_of(stage, measure));
        }
    }
}

static void film(WpFigures *figures, const WpSocietyRuns *runs, WpSocietyArm arm) {
    const WpSocietyRules *rules = runs->first[arm]->rules;
    g_autofree int *coalition_of = g_new0(int, rules->agents);
    wp_society_coalitions(runs->first[arm], coalition_of);
    WpFigure *grid = wp_figures_grid(
        figures, ARM_NAMES[arm],
        "The first run. Agents that end in one coalition share a colour, and those that end alone are grey.",
        rules->grid.side);
    for (guint i = 0; i < runs->stages->len; i++) {
        const WpSocietyStage *stage = stage_at(runs, i);
        g_autofree char *label = g_strdup_printf("Cycle %u", stage->cycle);
        wp_grid_frame(grid, label);
        for (guint agent = 0; agent < rules->agents; agent++)
            wp_grid_dot(grid, (guint)stage->spots[arm][agent].x, (guint)stage->spots[arm][agent].y,
                        coalition_of[agent]);
    }
}

static void plot(WpFigures *figures, const WpSocietyRuns *runs, WpSocietyMeasure measure) {
    WpFigure *chart =
        wp_figures_chart(figures, &(WpChart){MEASURES[measure].name, MEASURES[measure].chart_note, "Cycle",
                                             "Mean of the runs", TRUE});
    for (WpSocietyArm arm = 0; arm < WP_SOCIETY_ARMS; arm++) {
        wp_chart_line(chart, ARM_NAMES[arm]);
        for (guint i = 0; i < runs->stages->len; i++)
            wp_chart_point(chart, stage_at(runs, i)->cycle,
                           wp_sample_mean(&stage_at(runs, i)->measures[arm][measure]));
    }
}

static json_t *put_stage(json_t *object, const WpSocietyStage *stage) {
    for (WpSocietyArm arm = 0; arm < WP_SOCIETY_ARMS; arm++) {
        json_t *means = json_object();
        for (WpSocietyMeasure measure = 0; measure < WP_SOCIETY_MEASURES; measure++)
            json_object_set_new(means, MEASURES[measure].key,
                                wp_json_number(wp_sample_mean(&stage->measures[arm][measure])));
        json_object_set_new(object, wp_society_arm_keys[arm], means);
    }
    json_object_set_new(object, "p", wp_json_number(p_of(stage, WP_SOCIETY_QUALITY)));
    return object;
}

void wp_describe_runs(WpFigures *figures, const WpSocietyRuns *runs, json_t *result) {
    put_stage(result, last_stage(runs));
    tabulate_ends(figures, runs);
    json_object_set_new(result, "batches", test_in_batches(figures, runs));
    for (WpSocietyArm arm = 0; arm < WP_SOCIETY_ARMS; arm++) {
        film(figures, runs, arm);
        json_t *qualities = json_array();
        for (guint run = 0; run < runs->count; run++)
            json_array_append_new(qualities, json_real(runs->qualities[arm][run]));
        json_object_set_new(json_object_get(result, wp_society_arm_keys[arm]), "qualities", qualities);
    }
    for (WpSocietyMeasure measure = 0; measure < WP_SOCIETY_MEASURES; measure++)
        if (MEASURES[measure].chart_note)
            plot(figures, runs, measure);
    tabulate_stages(figures, runs);
    json_t *stages = json_array();
    for (guint i = 0; i < runs->stages->len; i++)
        json_array_append_new(
            stages, put_stage(json_pack("{si}", "cycle", stage_at(runs, i)->cycle), stage_at(runs, i)));
    json_object_set_new(result, "stages", stages);
}
