/* `simulate specialists`: the division of labour. */
#include <math.h>

#include "lab/maze.h"
#include "lab/statistics.h"

/* Nodes lie on a ring. Each specialist knows a maze over its own stretch, and the start of the next. */
typedef struct {
    guint specialists;
    guint stretch; /* nodes, at least 2 */
    double edges_per_node;
    guint worlds, problems; /* the latter in each world */
} Ring;

/* Samples have a value for each world. */
typedef struct {
    WpSample alone,
        together;    /* the share of problems that one specialist solves, and that their union does */
    WpSample length; /* of the union's shortest paths */
} RingScore;

/* Specialisation, after Gaines: who does a task well gets more of its kind, and grows better at it. */
typedef struct {
    guint workers, topics, tasks, runs;
    guint window;       /* the last tasks, over which success is counted */
    double first_skill; /* above 0: the chance of success, and the level to which skill fades */
    double learning, forgetting;
} Practice;

static WpMaze *union_of_maps(const Ring *ring, guint known, GRand *random) {
    guint nodes = ring->specialists * ring->stretch;
    double edges = CLAMP(round(known * ring->edges_per_node), known - 1, known * (known - 1.0) / 2);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(WpMazeEdge));
    for (guint first = 0; first < nodes; first += ring->stretch) {
        g_autoptr(GArray) own = wp_random_edges((WpMazeSize){known, (guint)edges}, random);
        for (guint i = 0; i < own->len; i++) {
            const WpMazeEdge *edge = &g_array_index(own, WpMazeEdge, i);
            WpMazeEdge on_ring = {(first + edge->one) % nodes, (first + edge->other) % nodes};
            g_array_append_val(all, on_ring);
        }
    }
    return wp_maze_new(nodes, all);
}

/* Each specialist's own maze is connected. */
static gboolean one_knows_both(const Ring *ring, guint known, guint start, guint goal) {
    guint nodes = ring->specialists * ring->stretch;
    for (guint first = 0; first < nodes; first += ring->stretch)
        if ((start + nodes - first) % nodes < known && (goal + nodes - first) % nodes < known)
            return TRUE;
    return FALSE;
}

/* `overlap` is at most the nodes beyond one stretch. */
static RingScore solve_on_ring(const Ring *ring, guint overlap, GRand *random) {
    RingScore score = {0};
    guint known = ring->stretch + overlap;
    for (guint world = 0; world < ring->worlds; world++) {
        g_autoptr(WpMaze) maze = union_of_maps(ring, known, random);
        g_autofree guint *distances = g_new0(guint, maze->nodes);
        double alone = 0;
        WpSample lengths = {0};
        for (guint problem = 0; problem < ring->problems; problem++) {
            guint start = wp_pick(random, maze->nodes);
            guint goal = (start + 1 + wp_pick(random, maze->nodes - 1)) % maze->nodes;
            alone += one_knows_both(ring, known, start, goal);
            wp_maze_distances(maze, start, distances);
            if (distances[goal] != WP_NO_WAY)
                wp_sample_add(&lengths, distances[goal]);
        }
        wp_sample_add(&score.alone, alone / ring->problems);
        wp_sample_add(&score.together, (double)lengths.count / ring->problems);
        wp_sample_add(&score.length, wp_sample_mean(&lengths));
    }
    return score;
}

/* Gives the share of successes in the window, and adds each task's chance to `chances`. */
static double practise_once(const Practice *practice, double favour, GRand *random, double *chances) {
    guint cells = practice->topics * practice->workers;
    guint window = MIN(practice->window, practice->tasks);
    g_autofree double *gains = g_new0(double, cells); /* skill above the first, by topic and then worker */
    g_autofree double *claims = g_new0(double, practice->workers);
    double successes = 0;
    for (guint task = 0; task < practice->tasks; task++) {
        double *topic = gains + (gsize)wp_pick(random, practice->topics) * practice->workers;
        for (guint worker = 0; worker < practice->workers; worker++)
            claims[worker] = pow(practice->first_skill + topic[worker], favour);
        double *gain = topic + wp_pick_weighted(random, claims, practice->workers);
        double skill = practice->first_skill + *gain;
        chances[task] += skill;
        if (g_rand_double(random) < skill) {
            *gain += practice->learning * (1 - skill);
            successes += task >= practice->tasks - window;
        }
        for (guint cell = 0; cell < cells; cell++)
            gains[cell] *= 1 - practice->forgetting;
    }
    return successes / window;
}

/* A task goes to a worker in proportion to skill^favour. Gives each run's share of successes in the window.
 * `curve` has a place for each task, and gets the mean chance of success. */
static WpSample practise(const Practice *practice, double favour, GRand *random, double *curve) {
    g_autofree double *chances = g_new0(double, practice->tasks);
    WpSample success = {0};
    for (guint run = 0; run < practice->runs; run++)
        wp_sample_add(&success, practise_once(practice, favour, random, chances));
    for (guint task = 0; task < practice->tasks; task++)
        curve[task] = chances[task] / practice->runs;
    return success;
}

#define MOST_EDGES 1e7
#define MOST_WORK 1e11

typedef struct {
    Ring ring;
    guint overlap;
    Practice practice;
    double favour;
} Settings;

#define AT(field) offsetof(Settings, field)

static const WpParameter PARAMETERS[] = {
    {"specialists", AT(ring.specialists), WP_WHOLE(2, 1000), "5", "Specialists around the ring"},
    {"stretch", AT(ring.stretch), WP_WHOLE(2, 10000), "20", "Nodes that each knows, before overlap"},
    {"overlap", AT(overlap), WP_WHOLE(0, 100), "10", "Each overlap from 0 to this many nodes is tried"},
    {"edges-per-node", AT(ring.edges_per_node), WP_REAL(1, 100), "1.5", "Edges in a specialist's map"},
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
    const Ring *ring = &settings->ring;
    const Practice *practice = &settings->practice;
    settings->overlap =
        MIN(settings->overlap, (ring->specialists - 1) * ring->stretch); /* then each knows all */
    double edges = ring->edges_per_node * ring->specialists * (ring->stretch + settings->overlap);
    return wp_within_limit("--specialists x (--stretch + --overlap) x --edges-per-node", edges, MOST_EDGES,
                           error) &&
           wp_within_limit("a ring's edges x --overlap x --worlds x --problems",
                           edges * (settings->overlap + 1) * ring->worlds * ring->problems, MOST_WORK,
                           error) &&
           wp_within_limit("--workers x --topics x --tasks x --runs",
                           (double)practice->workers * practice->topics * practice->tasks * practice->runs,
                           MOST_WORK, error);
}

static json_t *on_ring(WpSimulation *trial, WpFigure *table, WpFigure *chart) {
    const Settings *settings = trial->settings;
    g_autofree RingScore *scores = g_new0(RingScore, settings->overlap + 1);
    json_t *rows = json_array();
    wp_chart_line(chart, "All together");
    for (guint overlap = 0; overlap <= settings->overlap; overlap++) {
        wp_watch_tell(trial->watch, overlap, settings->overlap + 2);
        RingScore score = scores[overlap] = solve_on_ring(&settings->ring, overlap, trial->random);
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
        WpSample success = practise(&settings->practice, ways[i].favour, trial->random, curve);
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
