#include "lab/maze.h"

#include <string.h>

#include "core/error.h"
#include "core/fit/cognitive_map.h"
#include "lab/statistics.h"

GArray *wp_random_edges(WpMazeSize size, GRand *random) {
    GArray *edges = g_array_sized_new(FALSE, FALSE, sizeof(WpMazeEdge), size.edges);
    g_autoptr(GHashTable) joined = g_hash_table_new(NULL, NULL);
    while (edges->len < size.edges) {
        gboolean is_growing = edges->len + 1 < size.nodes;
        guint one = is_growing ? edges->len + 1 : wp_pick(random, size.nodes);
        guint other = wp_pick(random, is_growing ? one : size.nodes);
        gsize pair = (gsize)MAX(one, other) * size.nodes + MIN(one, other);
        if (one != other && g_hash_table_add(joined, GSIZE_TO_POINTER(pair)))
            g_array_append_vals(edges, &(WpMazeEdge){one, other}, 1);
    }
    return edges;
}

WpMaze *wp_maze_new(guint nodes, const GArray *edges) {
    WpMaze *maze = g_new(WpMaze, 1);
    *maze = (WpMaze){.nodes = nodes,
                     .links = 2 * edges->len,
                     .first_link = g_new0(guint, nodes + 1),
                     .targets = g_new0(guint, 2 * edges->len + 1)};
    const WpMazeEdge *all = (const WpMazeEdge *)edges->data;
    for (guint i = 0; i < edges->len; i++) {
        maze->first_link[all[i].one]++;
        maze->first_link[all[i].other]++;
    }
    for (guint node = 0; node < nodes; node++)
        maze->first_link[node + 1] += maze->first_link[node];
    for (guint i = 0; i < edges->len; i++) {
        maze->targets[--maze->first_link[all[i].one]] = all[i].other;
        maze->targets[--maze->first_link[all[i].other]] = all[i].one;
    }
    return maze;
}

WpMaze *wp_maze_new_random(WpMazeSize size, GRand *random) {
    g_autoptr(GArray) edges = wp_random_edges(size, random);
    WpMaze *maze = wp_maze_new(size.nodes, edges);
    g_autofree guint *distances = g_new0(guint, size.nodes);
    maze->start = wp_maze_distances(maze, 0, distances);
    maze->goal = wp_maze_distances(maze, maze->start, distances);
    maze->shortest = distances[maze->goal];
    return maze;
}

void wp_maze_free(WpMaze *maze) {
    g_free(maze->first_link);
    g_free(maze->targets);
    g_free(maze);
}

guint wp_maze_distances(const WpMaze *maze, guint from, guint *distances) {
    g_autofree guint *queue = g_new0(guint, maze->nodes + 1);
    for (guint node = 0; node < maze->nodes; node++)
        distances[node] = WP_NO_WAY;
    distances[queue[0] = from] = 0;
    guint reached = 1;
    for (guint done = 0; done < reached; done++) {
        guint node = queue[done];
        for (guint link = maze->first_link[node]; link < maze->first_link[node + 1]; link++)
            if (distances[maze->targets[link]] == WP_NO_WAY)
                distances[queue[reached++] = maze->targets[link]] = distances[node] + 1;
    }
    guint farthest = from;
    for (guint node = 0; node < maze->nodes; node++)
        if (distances[node] != WP_NO_WAY && distances[node] > distances[farthest])
            farthest = node;
    return farthest;
}

WpWalk wp_maze_walk(const WpMaze *maze, const double *weights, WpPicker choose, GRand *random, guint *path) {
    G_GNUC_UNUSED g_autofree guint *own_path = path ? NULL : (path = g_new0(guint, maze->nodes));
    g_autofree guint8 *is_visited = g_new0(guint8, maze->nodes);
    g_autofree guint *open = g_new0(guint, maze->links);
    g_autofree double *open_weights = g_new(double, maze->links);
    WpWalk walk = {0};
    for (guint node = maze->start; node != maze->goal; walk.steps++) {
        is_visited[node] = TRUE;
        guint count = 0;
        for (guint link = maze->first_link[node]; link < maze->first_link[node + 1]; link++) {
            open[count] = link;
            open_weights[count] = weights[link];
            count += !is_visited[maze->targets[link]];
        }
        if (count)
            path[walk.length++] = open[choose(random, open_weights, count)];
        else if (walk.length-- == 0)
            return (WpWalk){WP_NO_WAY, walk.steps};
        node = walk.length ? maze->targets[path[walk.length - 1]] : maze->start;
    }
    return walk;
}

/* Johnson's maze. Explorers each map it at random, and their maps are averaged. */

typedef struct {
    WpMazeSize size;
    guint mazes, explorers;
    double tried_weight; /* the last exit from a node weighs 1, and the others tried weigh this */
} Exploring;

/* Samples have a path's length for each maze. */
typedef struct {
    guint size;
    WpSample collective, average_member, best_member;
    guint beats_average, beats_best, ties_best; /* mazes */
} CollectiveScore;

static GArray *scores_new(guint explorers) {
    static const guint digits[] = {1, 2, 5};
    GArray *scores = g_array_new(FALSE, FALSE, sizeof(CollectiveScore));
    for (guint power = 1; power < explorers; power *= 10)
        for (gsize i = 0; i < G_N_ELEMENTS(digits) && digits[i] * power < explorers; i++)
            g_array_append_vals(scores, &(CollectiveScore){.size = digits[i] * power}, 1);
    return g_array_append_vals(scores, &(CollectiveScore){.size = explorers}, 1);
}

static void explore(const WpMaze *maze, double tried_weight, GRand *random, double *map) {
    g_autofree double *freshness = g_new0(double, maze->links); /* 0 until tried, then -1 */
    g_autofree guint *last_exits = g_new0(guint, maze->nodes);  /* the link, plus 1 */
    memset(map, 0, maze->links * sizeof *map);
    for (guint node = maze->start; node != maze->goal;) {
        guint first = maze->first_link[node];
        guint link = first + wp_pick_heaviest(random, freshness + first, maze->first_link[node + 1] - first);
        if (last_exits[node])
            map[last_exits[node] - 1] = tried_weight;
        last_exits[node] = link + 1;
        freshness[link] = -1;
        map[link] = 1;
        node = maze->targets[link];
    }
}

static void score_maze(const Exploring *rules, const WpMaze *maze, GRand *random, CollectiveScore *score) {
    g_autofree double *own = g_new0(double, maze->links);
    g_autofree double *shared = g_new0(double, maze->links);
    guint64 sum = 0;
    guint best = WP_NO_WAY;
    for (guint members = 1; members <= rules->explorers; members++) {
        explore(maze, rules->tried_weight, random, own);
        guint alone = wp_maze_walk(maze, own, wp_pick_heaviest, random, NULL).length;
        sum += alone;
        best = MIN(best, alone);
        wp_average_in(shared, own, maze->links, members);
        if (members < score->size)
            continue;
        guint together = wp_maze_walk(maze, shared, wp_pick_heaviest, random, NULL).length;
        wp_sample_add(&score->collective, together);
        wp_sample_add(&score->average_member, (double)sum / members);
        wp_sample_add(&score->best_member, best);
        score->beats_average += (guint64)together * members < sum;
        score->beats_best += together < best;
        score->ties_best += together == best;
        score++;
    }
}

/* Gives an array of CollectiveScore: for collectives of 1, 2, 5, 10, 20 and so on, and last for all. */
static GArray *explore_mazes(const Exploring *rules, GRand *random, const WpWatch *watch,
                             WpSample *shortest) {
    GArray *scores = scores_new(rules->explorers);
    for (guint i = 0; i < rules->mazes && wp_watch_tell(watch, i, rules->mazes); i++) {
        g_autoptr(WpMaze) maze = wp_maze_new_random(rules->size, random);
        wp_sample_add(shortest, maze->shortest);
        score_maze(rules, maze, random, (CollectiveScore *)scores->data);
    }
    return scores;
}

#define MOST_WORK 1e10
#define AT(field) offsetof(Exploring, field)

static const WpParameter PARAMETERS[] = {
    WP_MAZE_PARAMETERS(AT(mazes), AT(size)),
    {"explorers", AT(explorers), WP_WHOLE(1, 100000), "100", "Explorers in the largest collective"},
    {"tried-weight", AT(tried_weight), WP_REAL(0, 1), "0.1",
     "Weight of a link tried before a node's last exit"},
    {0},
};

gboolean wp_settle_maze_size(WpMazeSize *size, GError **error) {
    guint64 most = (guint64)size->nodes * (size->nodes - 1) / 2;
    if (!size->edges)
        size->edges = (guint)MIN(most, size->nodes * 3 / 2);
    if (size->edges < size->nodes - 1 || size->edges > most)
        return wp_refuse(error,
                         "--edges: a maze of %u nodes cannot have %u; give from %u to %" G_GUINT64_FORMAT,
                         size->nodes, size->edges, size->nodes - 1, most);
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
        const CollectiveScore *score = &g_array_index(scores, CollectiveScore, i);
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
            const CollectiveScore *score = &g_array_index(scores, CollectiveScore, i);
            const double lengths[] = {score->collective.mean, score->average_member.mean,
                                      score->best_member.mean, shortest};
            wp_chart_point(chart, score->size, lengths[line]);
        }
    }
}

static gboolean run(WpSimulation *trial, GError **error) {
    Exploring *rules = trial->settings;
    if (!wp_settle_maze_size(&rules->size, error))
        return FALSE;
    /* Each step of an explorer looks at all the links of its node. */
    double edges = rules->size.edges;
    if (!wp_within_limit("--mazes x --explorers x --edges^2 / --nodes",
                         edges * edges / rules->size.nodes * rules->mazes * rules->explorers, MOST_WORK,
                         error))
        return FALSE;
    WpSample shortest = {0};
    g_autoptr(GArray) scores = explore_mazes(rules, trial->random, trial->watch, &shortest);
    const CollectiveScore *all = &g_array_index(scores, CollectiveScore, scores->len - 1);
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
    .settings_size = sizeof(Exploring),
    .run = run,
};
