/* `simulate ants`: trails of scent, on two branches and in mazes. An ant takes a link in proportion to its
 * scent, to the power alpha. */
#include <math.h>

#include "core/error.h"
#include "lab/maze.h"
#include "lab/statistics.h"

typedef struct {
    double alpha;
    double evaporation;
    double floor; /* above 0: the least that a scent counts as */
} Scent;

typedef struct {
    guint short_length, long_length;
    guint ticks, colonies;
    guint window;   /* the last ticks, over which the outcome is counted */
    guint patience; /* the most ticks to wait for a colony to leave a spent source */
} Branches;

typedef struct {
    WpSample short_share; /* of each colony's ants in the window */
    double on_long;       /* the share of colonies that sent most of those by the long branch */
} BranchScore;

typedef struct {
    WpSample length; /* of the path found by hill-climbing on the scent that is left */
    WpSample steps;  /* of all the ants in a maze */
} TrailScore;

typedef enum {
    SHORT,
    LONG,
    BRANCHES,
} Branch;

typedef struct {
    const Branches *branches;
    const Scent *scent;
    double whim;
    double scents[BRANCHES];
    guint tick;
    guint8 *returns; /* a ring of coming ticks, with a bit for each branch on which an ant then gets back */
    guint ring;
} Colony;

static Colony colony_new(const Branches *branches, const Scent *scent, double whim) {
    guint ring = 2 * MAX(branches->short_length, branches->long_length) + 1;
    return (Colony){branches, scent, whim, {1, 1}, 0, g_new0(guint8, ring), ring};
}

static void colony_clear(Colony *colony) {
    g_free(colony->returns);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Colony, colony_clear)

static double chance_of_short(const Colony *colony) {
    double floor = colony->scent->floor;
    double odds =
        pow(MAX(colony->scents[LONG], floor) / MAX(colony->scents[SHORT], floor), colony->scent->alpha);
    return (1 - colony->whim) / (1 + odds) + colony->whim / 2;
}

static Branch send_ant(Colony *colony, double short_chance, GRand *random) {
    const Branches *branches = colony->branches;
    Branch taken = g_rand_double(random) < short_chance ? SHORT : LONG;
    guint back_at = colony->tick + 2 * (taken == SHORT ? branches->short_length : branches->long_length);
    if (taken == LONG || colony->tick < branches->ticks)
        colony->returns[back_at % colony->ring] |= 1U << taken;
    guint8 *returning = &colony->returns[++colony->tick % colony->ring];
    for (Branch branch = SHORT; branch < BRANCHES; branch++)
        colony->scents[branch] =
            colony->scents[branch] * (1 - colony->scent->evaporation) + (*returning >> branch & 1);
    *returning = 0;
    return taken;
}

/* `curve` has a place for each tick, and gets the mean chance of taking the short branch. */
static BranchScore run_branches(const Branches *branches, const Scent *scent, GRand *random, double *curve) {
    BranchScore score = {0};
    guint window = MIN(branches->window, branches->ticks);
    for (guint i = 0; i < branches->colonies; i++) {
        g_auto(Colony) colony = colony_new(branches, scent, 0);
        guint by_short = 0;
        for (guint tick = 0; tick < branches->ticks; tick++) {
            double chance = chance_of_short(&colony);
            curve[tick] = (i ? curve[tick] : 0) + chance / branches->colonies;
            by_short += send_ant(&colony, chance, random) == SHORT && tick >= branches->ticks - window;
        }
        wp_sample_add(&score.short_share, (double)by_short / window);
        score.on_long += 2 * by_short < window;
    }
    score.on_long /= branches->colonies;
    return score;
}

static double ticks_to_leave(Colony *colony, GRand *random) {
    guint spent_at = colony->branches->ticks;
    while (colony->tick <= spent_at + colony->branches->patience) {
        double chance = chance_of_short(colony);
        if (colony->tick >= spent_at && chance < 0.5)
            return colony->tick - spent_at;
        send_ant(colony, chance, random);
    }
    return INFINITY;
}

/* After its ticks, the short branch earns nothing. Gives the median of the ticks until it is the less likely,
 * infinite if patience ends first. A share `whim` of ants choose at random. */
static double median_ticks_to_leave(const Branches *branches, const Scent *scent, double whim,
                                    GRand *random) {
    g_autofree double *waits = g_new0(double, branches->colonies);
    for (guint i = 0; i < branches->colonies; i++) {
        g_auto(Colony) colony = colony_new(branches, scent, whim);
        waits[i] = ticks_to_leave(&colony, random);
    }
    return wp_median(waits, branches->colonies);
}

/* Ants cross the maze in turn, and each spreads `deposit` along its final path. Adds one value to each
 * sample, and each ant's length to its place in `curve`. */
static void cross_maze(const WpMaze *maze, const Scent *scent, guint ants, double deposit, GRand *random,
                       TrailScore *score, double *curve) {
    g_autofree double *scents = g_new0(double, maze->links);
    g_autofree double *appeal = g_new0(double, maze->links);
    g_autofree guint *path = g_new0(guint, maze->nodes);
    for (guint link = 0; link < maze->links; link++)
        scents[link] = 1;
    double steps = 0;
    for (guint ant = 0; ant < ants; ant++) {
        for (guint link = 0; link < maze->links; link++)
            appeal[link] = pow(scents[link], scent->alpha);
        WpWalk walk = wp_maze_walk(maze, appeal, wp_pick_weighted, random, path);
        for (guint link = 0; link < maze->links; link++)
            scents[link] = MAX(scent->floor, scents[link] * (1 - scent->evaporation));
        for (guint i = 0; i < walk.length; i++)
            scents[path[i]] += deposit / walk.length;
        steps += walk.steps;
        curve[ant] += walk.length;
    }
    wp_sample_add(&score->steps, steps);
    wp_sample_add(&score->length, wp_maze_walk(maze, scents, wp_pick_heaviest, random, NULL).length);
}

#define MOST_ALPHAS 10
#define MOST_ALPHA 20
#define MOST_WORK 1e10
#define PARTS 3

typedef struct {
    char *alpha_list;
    double floor;
    Branches branches;
    double evaporation, whim;
    WpMazeSize size;
    guint mazes, ants;
    double maze_evaporation, deposit;
    /* From the list. */
    double alphas[MOST_ALPHAS];
    guint alpha_count;
} Settings;

#define AT(field) offsetof(Settings, field)

static const WpParameter PARAMETERS[] = {
    {"alphas", AT(alpha_list), WP_TEXT("X,..."), "0,0.5,1,2,5",
     "Up to ten powers of the scent, each 0 to 20"},
    {"floor", AT(floor), WP_REAL(1e-6, 1), "0.01", "The least that a scent counts as"},
    {"short", AT(branches.short_length), WP_WHOLE(1, 10000), "5", "Length of the short branch"},
    {"long", AT(branches.long_length), WP_WHOLE(1, 10000), "10", "Length of the long branch"},
    {"colonies", AT(branches.colonies), WP_WHOLE(1, 100000), "200", "Runs on the two branches"},
    {"ticks", AT(branches.ticks), WP_WHOLE(1, 1000000), "1000", "Ticks, with one ant leaving in each"},
    {"window", AT(branches.window), WP_WHOLE(1, 1000000), "100", "Last ticks, in which ants are counted"},
    {"evaporation", AT(evaporation), WP_REAL(0, 1), "0.02", "Rho: the share of scent lost in a tick"},
    {"patience", AT(branches.patience), WP_WHOLE(1, 1000000), "5000", "Ticks to wait at a spent source"},
    {"whim", AT(whim), WP_REAL(0, 1), "0.05", "Share of random choices, tried at a spent source"},
    WP_MAZE_PARAMETERS(AT(mazes), AT(size)),
    {"ants", AT(ants), WP_WHOLE(1, 100000), "100", "Ants that cross each maze"},
    {"maze-evaporation", AT(maze_evaporation), WP_REAL(0, 1), "0.05",
     "Share of scent lost after each of them"},
    {"deposit", AT(deposit), WP_REAL(0, 10000), "10", "Scent that each spreads along its path"},
    {0},
};

static gboolean read_alphas(Settings *settings, GError **error) {
    g_auto(GStrv) items = g_strsplit(settings->alpha_list, ",", -1);
    settings->alpha_count = g_strv_length(items);
    if (settings->alpha_count < 1 || settings->alpha_count > MOST_ALPHAS)
        return wp_refuse(error, "--alphas: give from 1 to %d numbers, as in 0.5,1,2", MOST_ALPHAS);
    for (guint i = 0; items[i]; i++) {
        if (!wp_value_read(&(WpValueForm)WP_REAL(0, MOST_ALPHA), items[i], &settings->alphas[i], error)) {
            g_prefix_error(error, "--alphas: ");
            return FALSE;
        }
    }
    return TRUE;
}

static gboolean check(Settings *settings, GError **error) {
    const Branches *branches = &settings->branches;
    if (branches->short_length > branches->long_length)
        return wp_refuse(error, "--short is %u, and --long only %u; exchange them", branches->short_length,
                         branches->long_length);
    return read_alphas(settings, error) && wp_settle_maze_size(&settings->size, error) &&
           wp_within_limit("alphas x --colonies x (--ticks + --patience)",
                           (double)settings->alpha_count * branches->colonies *
                               (branches->ticks + branches->patience),
                           MOST_WORK, error) &&
           wp_within_limit("alphas x --mazes x --ants x --edges",
                           (double)settings->alpha_count * settings->mazes * settings->ants *
                               settings->size.edges,
                           MOST_WORK, error);
}

static void add_line(WpFigure *chart, double alpha, const double *curve, guint length) {
    g_autofree char *name = g_strdup_printf("alpha %g", alpha);
    wp_chart_series(chart, name, curve, length);
}

/* Tells of progress, and gives the scent for one alpha in one part. */
static Scent begin(const WpSimulation *trial, guint part, guint index, double evaporation) {
    const Settings *settings = trial->settings;
    wp_watch_tell(trial->watch, part * settings->alpha_count + index, PARTS * settings->alpha_count);
    return (Scent){settings->alphas[index], evaporation, settings->floor};
}

static json_t *on_branches(WpSimulation *trial, WpFigure *table, WpFigure *chart) {
    const Settings *settings = trial->settings;
    g_autofree double *curve = g_new0(double, settings->branches.ticks);
    json_t *rows = json_array();
    for (guint i = 0; i < settings->alpha_count; i++) {
        Scent scent = begin(trial, 0, i, settings->evaporation);
        BranchScore score = run_branches(&settings->branches, &scent, trial->random, curve);
        wp_cell_number(table, scent.alpha, 2);
        wp_cell_number(table, score.short_share.mean, 3);
        wp_cell_number(table, wp_sample_error(&score.short_share), 3);
        wp_cell_percent(table, score.on_long);
        add_line(chart, scent.alpha, curve, settings->branches.ticks);
        json_array_append_new(rows, json_pack("{sf sf sf}", "alpha", scent.alpha, "short_share",
                                              score.short_share.mean, "on_long", score.on_long));
    }
    return rows;
}

static json_t *at_spent_source(WpSimulation *trial, WpFigure *table) {
    const Settings *settings = trial->settings;
    const struct {
        const char *key;
        double evaporation, whim;
    } ways[] = {{"lasting", 0, 0},
                {"evaporating", settings->evaporation, 0},
                {"with_whim", settings->evaporation, settings->whim}};
    json_t *rows = json_array();
    for (guint i = 0; i < settings->alpha_count; i++) {
        json_t *row = json_pack("{sf}", "alpha", settings->alphas[i]);
        wp_cell_number(table, settings->alphas[i], 2);
        for (gsize way = 0; way < G_N_ELEMENTS(ways); way++) {
            Scent scent = begin(trial, 1, i, ways[way].evaporation);
            double ticks = median_ticks_to_leave(&settings->branches, &scent, ways[way].whim, trial->random);
            wp_cell_number(table, isinf(ticks) ? NAN : ticks, 0);
            json_object_set_new(row, ways[way].key, wp_json_number(ticks));
        }
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *in_mazes(WpSimulation *trial, WpFigure *table, WpFigure *chart) {
    const Settings *settings = trial->settings;
    guint32 seed_of_mazes = g_rand_int(trial->random);
    json_t *rows = json_array();
    for (guint i = 0; i < settings->alpha_count; i++) {
        Scent scent = begin(trial, 2, i, settings->maze_evaporation);
        g_autoptr(GRand) builder = g_rand_new_with_seed(seed_of_mazes); /* each alpha meets the same mazes */
        g_autofree double *curve = g_new0(double, settings->ants);
        TrailScore score = {0};
        for (guint made = 0; made < settings->mazes; made++) {
            g_autoptr(WpMaze) maze = wp_maze_new_random(settings->size, builder);
            cross_maze(maze, &scent, settings->ants, settings->deposit, trial->random, &score, curve);
        }
        for (guint ant = 0; ant < settings->ants; ant++)
            curve[ant] /= settings->mazes;
        wp_cell_number(table, scent.alpha, 2);
        wp_cell_number(table, score.length.mean, 2);
        wp_cell_number(table, wp_sample_error(&score.length), 2);
        wp_cell_number(table, score.steps.mean, 0);
        add_line(chart, scent.alpha, curve, settings->ants);
        json_array_append_new(rows, json_pack("{sf sf sf}", "alpha", scent.alpha, "length", score.length.mean,
                                              "steps", score.steps.mean));
    }
    return rows;
}

static gboolean run(WpSimulation *trial, GError **error) {
    if (!check(trial->settings, error))
        return FALSE;
    WpFigures *figures = trial->figures;
    WpFigure *branch_chart = wp_figures_chart(
        figures, &(WpChart){"Two branches", NULL, "Tick", "Chance of taking the short branch", FALSE});
    WpFigure *maze_chart =
        wp_figures_chart(figures, &(WpChart){"Mazes", NULL, "Ant", "Length of its path", FALSE});
    WpFigure *branch_table = wp_figures_table(
        figures, "Ants on two branches",
        "The share of the last ants that took the short branch, and the colonies where most took the long "
        "one.",
        (const char *[]){"Alpha", "Short branch", "Std. error", "Colonies on the long", NULL});
    WpFigure *spent_table = wp_figures_table(
        figures, "A spent source",
        "Median ticks until the short branch is the less likely, once it earns nothing. A dash: not within "
        "--patience.",
        (const char *[]){"Alpha", "No evaporation", "Evaporation", "Evaporation and whim", NULL});
    WpFigure *maze_table =
        wp_figures_table(figures, "Ants in mazes",
                         "The path found by hill-climbing on the scent, and the steps of all the ants.",
                         (const char *[]){"Alpha", "Length", "Std. error", "Steps", NULL});
    /* One at a time: the order of a call's arguments would differ by compiler, and the random numbers with
     * it. */
    trial->result = json_pack("{so}", "branches", on_branches(trial, branch_table, branch_chart));
    json_object_set_new(trial->result, "spent_source", at_spent_source(trial, spent_table));
    json_object_set_new(trial->result, "mazes", in_mazes(trial, maze_table, maze_chart));
    return TRUE;
}

const WpExperiment wp_ants_experiment = {
    .name = "ants",
    .title = "Ant trails",
    .summary = "Ants follow and lay scent: on two branches, at a spent source, and in mazes.",
    .parameters = PARAMETERS,
    .settings_size = sizeof(Settings),
    .run = run,
};
