#include "core/experiments/mazes/ants.h"

#include <math.h>

#include "core/experiments/chance.h"

typedef enum {
    SHORT,
    LONG,
    BRANCHES,
} Branch;

typedef struct {
    const WpBranches *branches;
    const WpScent *scent;
    double whim;
    double scents[BRANCHES];
    guint tick;
    guint8 *returns; /* a ring of coming ticks, with a bit for each branch on which an ant then gets back */
    guint ring;
} Colony;

static Colony colony_new(const WpBranches *branches, const WpScent *scent, double whim) {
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
    const WpBranches *branches = colony->branches;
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

WpBranchScore wp_ants_on_branches(const WpBranches *branches, const WpScent *scent, GRand *random,
                                  double *curve) {
    WpBranchScore score = {0};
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

double wp_ants_leaving_spent_source(const WpBranches *branches, const WpScent *scent, double whim,
                                    GRand *random) {
    g_autofree double *waits = g_new0(double, branches->colonies);
    for (guint i = 0; i < branches->colonies; i++) {
        g_auto(Colony) colony = colony_new(branches, scent, whim);
        waits[i] = ticks_to_leave(&colony, random);
    }
    return wp_median(waits, branches->colonies);
}

void wp_ants_in_maze(const WpMaze *maze, const WpScent *scent, guint ants, double deposit, GRand *random,
                     WpTrailScore *score, double *curve) {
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
