#include "core/experiments/mazes/specialists.h"

#include "cli/simulate/experiment.h"

#define MOST_PASSAGES 1e7
#define MOST_WORK 1e11

typedef struct {
    WpRing ring;
    guint overlap;
    WpPractice practice;
    double favour;
} Settings;

#define AT(field) offsetof(Settings, field)

static const WpParameter PARAMETERS[] = {
    {"specialists", AT(ring.specialists), WP_WHOLE(2, 1000), "5", "Specialists around the ring"},
    {"stretch", AT(ring.stretch), WP_WHOLE(2, 10000), "20", "Nodes that each knows, before overlap"},
    {"overlap", AT(overlap), WP_WHOLE(0, 100), "10", "Each overlap from 0 to this many nodes is tried"},
    {"edges-per-node", AT(ring.passages_per_node), WP_REAL(1, 100), "1.5", "Edges in a specialist's map"},
    {"worlds", AT(ring.worlds), WP_WHOLE(1, 100000), "50", "Rings"},
    {"problems", AT(ring.problems), WP_WHOLE(1, 100000), "100", "Pairs of start and goal in each"},
    {"workers", AT(practice.workers), WP_WHOLE(1, 1000), "5", "Workers who may specialise"},
    {"topics", AT(practice.topics), WP_WHOLE(1, 1000), "5", "Kinds of task"},
    {"tasks", AT(practice.tasks), WP_WHOLE(1, 1000000), "1000", "Tasks in a run"},
    {"window", AT(practice.window), WP_WHOLE(1, 1000000), "200", "Last tasks, in which success is counted"},
    {"runs", AT(practice.runs), WP_WHOLE(1, 100000), "50", "Runs of the workers"},
    {"skill", AT(practice.first_skill), WP_REAL(0.001, 1), "0.1", "A beginner's chance of success"},
    {"favour", AT(favour), WP_REAL(0, 20), "2", "Tasks go to workers by skill to this power"},
    {"learning", AT(practice.learning), WP_REAL(0, 1), "0.1",
     "Share of the missing skill that a success adds"},
    {"forgetting", AT(practice.forgetting), WP_REAL(0, 1), "0.005",
     "Share of learned skill lost in each task"},
    {0},
};

static gboolean check(Settings *settings, GError **error) {
    const WpRing *ring = &settings->ring;
    const WpPractice *practice = &settings->practice;
    settings->overlap =
        MIN(settings->overlap, (ring->specialists - 1) * ring->stretch); /* then each knows all */
    double passages = ring->passages_per_node * ring->specialists * (ring->stretch + settings->overlap);
    return wp_within_limit("--specialists x (--stretch + --overlap) x --edges-per-node", passages,
                           MOST_PASSAGES, error) &&
           wp_within_limit("a ring's edges x --overlap x --worlds x --problems",
                           passages * (settings->overlap + 1) * ring->worlds * ring->problems, MOST_WORK,
                           error) &&
           wp_within_limit("--workers x --topics x --tasks x --runs",
                           (double)practice->workers * practice->topics * practice->tasks * practice->runs,
                           MOST_WORK, error);
}

static json_t *on_ring(WpSimulation *trial, WpFigure *table, WpFigure *chart) {
    const Settings *settings = trial->settings;
    g_autofree WpRingScore *scores = g_new0(WpRingScore, settings->overlap + 1);
    json_t *rows = json_array();
    wp_chart_line(chart, "All together");
    for (guint overlap = 0; overlap <= settings->overlap; overlap++) {
        wp_watch_tell(trial->watch, overlap, settings->overlap + 2);
        WpRingScore score = scores[overlap] = wp_solve_on_ring(&settings->ring, overlap, trial->random);
        wp_cell_number(table, overlap, 0);
        wp_cell_percent(table, score.alone.mean);
        wp_cell_percent(table, score.together.mean);
        wp_cell_number(table, wp_sample_mean(&score.length), 2);
        wp_chart_point(chart, overlap, score.together.mean);
        json_array_append_new(rows, json_pack("{si sf sf so}", "overlap", overlap, "alone", score.alone.mean,
                                              "together", score.together.mean, "length",
                                              wp_json_number(wp_sample_mean(&score.length))));
    }
    wp_chart_line(chart, "Some one specialist");
    for (guint overlap = 0; overlap <= settings->overlap; overlap++)
        wp_chart_point(chart, overlap, scores[overlap].alone.mean);
    return rows;
}

static json_t *in_practice(WpSimulation *trial, WpFigure *table, WpFigure *chart) {
    const Settings *settings = trial->settings;
    const struct {
        const char *key, *name;
        double favour;
    } ways[] = {{"by_skill", "By skill", settings->favour}, {"at_random", "At random", 0}};
    g_autofree double *curve = g_new0(double, settings->practice.tasks);
    json_t *successes = json_object();
    for (gsize i = 0; i < G_N_ELEMENTS(ways); i++) {
        WpSample success = wp_practise(&settings->practice, ways[i].favour, trial->random, curve);
        wp_cell_text(table, ways[i].name);
        wp_cell_number(table, success.mean, 3);
        wp_cell_number(table, wp_sample_error(&success), 3);
        wp_chart_series(chart, ways[i].name, curve, settings->practice.tasks);
        json_object_set_new(successes, ways[i].key, json_real(success.mean));
    }
    return successes;
}

static gboolean run(WpSimulation *trial, GError **error) {
    if (!check(trial->settings, error))
        return FALSE;
    WpFigures *figures = trial->figures;
    WpFigure *ring_chart = wp_figures_chart(figures, &(WpChart){"Overlap", NULL, "Nodes shared with the next",
                                                                "Share of problems solved", FALSE});
    WpFigure *practice_chart =
        wp_figures_chart(figures, &(WpChart){"Specialisation", NULL, "Task", "Chance of success", FALSE});
    WpFigure *ring_table =
        wp_figures_table(figures, "Specialists on a ring",
                         "The problems solved by some one specialist and by the union of their maps, and the "
                         "union's shortest path.",
                         (const char *[]){"Overlap", "One specialist", "All together", "Length", NULL});
    WpFigure *practice_table =
        wp_figures_table(figures, "Workers who learn by doing", "The share of the last tasks that succeeded.",
                         (const char *[]){"Tasks are given", "Success", "Std. error", NULL});
    trial->result = json_pack("{so}", "overlaps", on_ring(trial, ring_table, ring_chart));
    json_object_set_new(trial->result, "success", in_practice(trial, practice_table, practice_chart));
    return TRUE;
}

const WpExperiment wp_specialists_experiment = {
    .name = "specialists",
    .title = "Division of labour",
    .summary = "Specialists pool maps that overlap, and workers specialise by doing.",
    .parameters = PARAMETERS,
    .settings_size = sizeof(Settings),
    .run = run,
};
