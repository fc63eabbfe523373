/* `simulate coalitions`: societies with and without adaptation, compared. */
#include <math.h>

#include "core/error.h"
#include "lab/own_maps.h"

#define PAPERS_RUNS 10
#define SIGNIFICANT 0.05
#define LEAST_SHOWN_P 0.001

/* The arms' keys in the result. */
static const char *const ARM_KEYS[WP_SOCIETY_ARMS] = {"adaptive", "baseline"};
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
        json_object_set_new(object, ARM_KEYS[arm], means);
    }
    json_object_set_new(object, "p", wp_json_number(p_of(stage, WP_SOCIETY_QUALITY)));
    return object;
}

/* Adds the tables, the film and the charts, and their numbers to `result`. */
static void describe_runs(WpFigures *figures, const WpSocietyRuns *runs, json_t *result) {
    put_stage(result, last_stage(runs));
    tabulate_ends(figures, runs);
    json_object_set_new(result, "batches", test_in_batches(figures, runs));
    for (WpSocietyArm arm = 0; arm < WP_SOCIETY_ARMS; arm++) {
        film(figures, runs, arm);
        json_t *qualities = json_array();
        for (guint run = 0; run < runs->count; run++)
            json_array_append_new(qualities, json_real(runs->qualities[arm][run]));
        json_object_set_new(json_object_get(result, ARM_KEYS[arm]), "qualities", qualities);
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

#define USUAL_AGENTS 50
#define USUAL_SIDE 100
#define MOST_WEIGHTS 4e6
#define MOST_WORK 1e11

typedef struct {
    char *maps_file;
    guint runs;
    WpSocietyRules rules;
    WpClustering clustering;
} Settings;

#define AT(field) offsetof(Settings, field)

static const WpParameter PARAMETERS[] = {
    {"maps", AT(maps_file), WP_TEXT("FILE"), NULL, "Your own cognitive maps; - is standard input"},
    {"runs", AT(runs), WP_WHOLE(1, 10000), "10", "Runs, each with and without adaptation"},
    {"agents", AT(rules.agents), WP_WHOLE(1, 2000), NULL, "Agents; by default 50, or one for each of --maps"},
    {"side", AT(rules.grid.side), WP_WHOLE(3, 2000), NULL,
     "Side of the grid; by default 100, or to suit --maps"},
    {"edges", AT(rules.grid.edges), WP_ONE_OF("wrap|walls"), "wrap", "Whether the grid is a torus"},
    {"cycles", AT(rules.cycles), WP_WHOLE(1, 1000000), "2000", "Cycles in a run"},
    {"nodes", AT(rules.nodes), WP_WHOLE(2, WP_MOST_MAP_NODES), "10", "Nodes in a random map"},
    {"policies", AT(rules.policies), WP_WHOLE(0, WP_MOST_MAP_NODES), "3", "Those that are actions"},
    {"utilities", AT(rules.utilities), WP_WHOLE(0, WP_MOST_MAP_NODES), "3",
     "Those that are desirable or not"},
    {"range", AT(rules.first_range), WP_REAL(0, 2), "0.25", "An agent's first range, as a share of the side"},
    {"least-range", AT(rules.least_range), WP_REAL(0, 2000), "2", "The least range, in cells"},
    {"shrinking", AT(rules.shrinking), WP_REAL(0, 1), "0.99", "Multiplies the range after a success"},
    {"tolerance", AT(rules.tolerance), WP_REAL(0, 1), "1e-6", "A fall in fitness that is still a success"},
    {"recency", AT(rules.recency), WP_REAL(0, 1), "0.1", "Share of the newest fitness in the average"},
    {"distrust", AT(rules.distrust), WP_REAL(0, 1), "0.5", "Multiplies a preference after a void meeting"},
    {"imitation", AT(rules.imitation), WP_ONE_OF("copy|swap"), "copy",
     "How a leader's kind of node is taken"},
    {"phi1", AT(rules.swarm.own_pull), WP_REAL(0, 100), "2", "Pull of an agent's own best weights"},
    {"phi2", AT(rules.swarm.leader_pull), WP_REAL(0, 100), "3", "Pull of its leader's weights"},
    {"inertia", AT(rules.swarm.first_inertia), WP_REAL(0, 10), "1.2", "The swarm's inertia at the start"},
    {"last-inertia", AT(rules.swarm.last_inertia), WP_REAL(0, 10), "0.4", "And at the end"},
    {"vmax", AT(rules.swarm.top_speed), WP_REAL(0, 100), "2", "The most that a weight moves in a cycle"},
    {"clusters", AT(clustering.clusters), WP_WHOLE(1, 100), "5", "K, for k-means"},
    {"kmeans-starts", AT(clustering.starts), WP_WHOLE(1, 100), "10", "Its starts"},
    {"kmeans-iterations", AT(clustering.iterations), WP_WHOLE(1, 100), "20", "Its iterations from each"},
    {0},
};

static guint most_policies(const WpFcms *maps) {
    guint most = 0;
    for (guint map = 0; map < maps->count; map++) {
        guint policies = 0;
        for (guint node = 0; node < maps->nodes; node++)
            policies += wp_fcm_kinds(maps, map)[node] == WP_NODE_POLICY;
        most = MAX(most, policies);
    }
    return most;
}

/* With the user's maps, the grid gives each agent as much room as in the paper. */
static void complete(WpSocietyRules *rules, const WpFcms *maps) {
    rules->swarm.low = -1;
    rules->swarm.high = 1;
    rules->maps = maps;
    if (maps) {
        rules->nodes = maps->nodes;
        rules->policies = most_policies(maps);
        rules->utilities = 0;
    }
    if (!rules->agents)
        rules->agents = maps ? maps->count : USUAL_AGENTS;
    if (!rules->grid.side)
        rules->grid.side =
            maps ? (guint)round(USUAL_SIDE * sqrt((double)rules->agents / USUAL_AGENTS)) : USUAL_SIDE;
}

static gboolean check(const Settings *settings, GError **error) {
    const WpSocietyRules *rules = &settings->rules;
    const WpClustering *clustering = &settings->clustering;
    if (rules->policies + rules->utilities > rules->nodes)
        return wp_refuse(error, "--policies and --utilities come to %u of only %u nodes; raise --nodes",
                         rules->policies + rules->utilities, rules->nodes);
    if (rules->agents > rules->grid.side * rules->grid.side)
        return wp_refuse(error, "%u agents do not fit on a grid of side %u; raise --side", rules->agents,
                         rules->grid.side);
    if (rules->maps && rules->agents < rules->maps->count)
        return wp_refuse(error, "--agents is %u, too few for the %u maps; raise it or leave it out",
                         rules->agents, rules->maps->count);
    double weights = (double)rules->agents * rules->nodes * rules->nodes;
    double choosing = weights * MAX(rules->policies, 1);
    double agents = rules->agents;
    return wp_within_limit("--agents x nodes^2", weights, MOST_WEIGHTS, error) &&
           (!rules->maps || wp_within_limit("maps x --agents x nodes^2 x policies",
                                            rules->maps->count * choosing, MOST_WORK, error)) &&
           wp_within_limit("--runs x --cycles x --agents x (nodes^2 x policies + --agents)",
                           (choosing + agents * agents) * settings->runs * rules->cycles, MOST_WORK, error) &&
           wp_within_limit("--runs x --agents x --clusters x --kmeans-starts x --kmeans-iterations",
                           agents * settings->runs * clustering->clusters * clustering->starts *
                               clustering->iterations,
                           MOST_WORK / 10, error);
}

static gboolean run(WpSimulation *trial, GError **error) {
    Settings *settings = trial->settings;
    g_autoptr(WpNamedMaps) maps = settings->maps_file ? wp_read_maps(settings->maps_file, error) : NULL;
    if (settings->maps_file && !maps)
        return FALSE;
    complete(&settings->rules, maps ? maps->fcms : NULL);
    if (!check(settings, error))
        return FALSE;
    g_autoptr(WpSocietyRuns) runs = wp_society_runs_new(&settings->rules, &settings->clustering,
                                                        settings->runs, trial->random, trial->watch);
    trial->result = json_object();
    json_t *formed[WP_SOCIETY_ARMS] = {NULL};
    if (maps)
        json_object_set_new(trial->result, "maps", wp_describe_maps(trial->figures, maps));
    for (WpSocietyArm arm = 0; maps && arm < WP_SOCIETY_ARMS; arm++)
        formed[arm] = wp_describe_coalitions(trial->figures, maps, runs, arm);
    if (settings->rules.agents <= settings->clustering.clusters)
        wp_figures_note(trial->figures, "With no more agents than --clusters, each is a cluster of its own, "
                                        "and the measures of clusters below say nothing.");
    describe_runs(trial->figures, runs, trial->result);
    for (WpSocietyArm arm = 0; maps && arm < WP_SOCIETY_ARMS; arm++)
        json_object_update_new(json_object_get(trial->result, ARM_KEYS[arm]), formed[arm]);
    return TRUE;
}

const WpExperiment wp_coalitions_experiment = {
    .name = "coalitions",
    .title = "Coalitions of cognitive agents",
    .summary = "Agents on a grid pool cognitive maps and gather, with and without adapting them.",
    .details =
        "--maps reads CSV or TSV. A row gives an edge's weight from -1 to 1 or, with \"to\" empty, a node's\n"
        "kind: concept (the default), policy, desirable or undesirable.\n\n"
        "  map,from,to,value\n"
        "  Farm,irrigate,,policy\n"
        "  Farm,harvest,,desirable\n"
        "  Farm,irrigate,harvest,0.8\n",
    .parameters = PARAMETERS,
    .settings_size = sizeof(Settings),
    .run = run,
};
