#include "cli/simulate/maze.h"

#include "core/error.h"
#include "core/experiments/mazes/explorers.h"

#define MOST_WORK 1e10
#define AT(field) offsetof(WpExploring, field)

static const WpParameter PARAMETERS[] = {
    WP_MAZE_PARAMETERS(AT(mazes), AT(size)),
    {"explorers", AT(explorers), WP_WHOLE(1, 100000), "100", "Explorers in the largest collective"},
    {"tried-weight", AT(tried_weight), WP_REAL(0, 1), "0.1",
     "Weight of a link tried before a node's last exit"},
    {0},
};

gboolean wp_settle_maze_size(WpMazeSize *size, GError **error) {
    guint64 most = (guint64)size->nodes * (size->nodes - 1) / 2;
    if (!size->passages)
        size->passages = (guint)MIN(most, size->nodes * 3 / 2);
    if (size->passages < size->nodes - 1 || size->passages > most)
        return wp_refuse(error,
                         "--edges: a maze of %u nodes cannot have %u; give from %u to %" G_GUINT64_FORMAT,
                         size->nodes, size->passages, size->nodes - 1, most);
    return TRUE;
}

static json_t *tabulate(WpFigures *figures, const GArray *scores, const WpSample *shortest) {
    g_autofree char *note = g_strdup_printf("Mean lengths of the path that hill-climbing finds. The shortest "
                                            "is %.2f. The last three columns count "
                                            "mazes, out of %u.",
                                            shortest->mean, shortest->count);
    WpFigure *table =
        wp_figures_table(figures, "Collectives against their members", note,
                         (const char *[]){"Explorers", "Collective", "Std. error", "Average member",
                                          "Best member", "Beats average", "Beats best", "Ties best", NULL});
    json_t *rows = json_array();
    for (guint i = 0; i < scores->len; i++) {
        const WpCollectiveScore *score = &g_array_index(scores, WpCollectiveScore, i);
        wp_cell_number(table, score->size, 0);
        wp_cell_number(table, score->collective.mean, 2);
        wp_cell_number(table, wp_sample_error(&score->collective), 2);
        wp_cell_number(table, score->average_member.mean, 2);
        wp_cell_number(table, score->best_member.mean, 2);
        wp_cell_number(table, score->beats_average, 0);
        wp_cell_number(table, score->beats_best, 0);
        wp_cell_number(table, score->ties_best, 0);
        json_array_append_new(rows,
                              json_pack("{si sf so sf sf si si si}", "explorers", score->size, "collective",
                                        score->collective.mean, "error",
                                        wp_json_number(wp_sample_error(&score->collective)), "individual",
                                        score->average_member.mean, "best_member", score->best_member.mean,
                                        "beats_average", score->beats_average, "beats_best",
                                        score->beats_best, "ties_best", score->ties_best));
    }
    return rows;
}

static void plot(WpFigures *figures, const GArray *scores, double shortest) {
    static const char *const names[] = {"Collective", "Average member", "Best member", "Shortest"};
    WpFigure *chart = wp_figures_chart(figures, &(WpChart){"Paths by the size of the collective", NULL,
                                                           "Explorers", "Length of the path", TRUE});
    for (gsize line = 0; line < G_N_ELEMENTS(names); line++) {
        wp_chart_line(chart, names[line]);
        for (guint i = 0; i < scores->len; i++) {
            const WpCollectiveScore *score = &g_array_index(scores, WpCollectiveScore, i);
            const double lengths[] = {score->collective.mean, score->average_member.mean,
                                      score->best_member.mean, shortest};
            wp_chart_point(chart, score->size, lengths[line]);
        }
    }
}

static gboolean run(WpSimulation *trial, GError **error) {
    WpExploring *rules = trial->settings;
    if (!wp_settle_maze_size(&rules->size, error))
        return FALSE;
    /* Each step of an explorer looks at all the links of its node. */
    double passages = rules->size.passages;
    if (!wp_within_limit("--mazes x --explorers x --edges^2 / --nodes",
                         passages * passages / rules->size.nodes * rules->mazes * rules->explorers, MOST_WORK,
                         error))
        return FALSE;
    WpSample shortest = {0};
    g_autoptr(GArray) scores = wp_explore_mazes(rules, trial->random, trial->watch, &shortest);
    const WpCollectiveScore *all = &g_array_index(scores, WpCollectiveScore, scores->len - 1);
    trial->result = json_pack("{sf sf sf so}", "shortest", shortest.mean, "individual",
                              all->average_member.mean, "collective", all->collective.mean, "collectives",
                              tabulate(trial->figures, scores, &shortest));
    plot(trial->figures, scores, shortest.mean);
    return TRUE;
}

const WpExperiment wp_maze_experiment = {
    .name = "maze",
    .title = "Johnson's maze",
    .summary = "Explorers map a maze at random; their averaged map is set against each one's own.",
    .parameters = PARAMETERS,
    .settings_size = sizeof(WpExploring),
    .run = run,
};
