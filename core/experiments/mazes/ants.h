/* core/experiments/mazes/ants.h: trails of scent, on two branches and in mazes. An ant takes a link in
 * proportion to its scent, to the power alpha. */
#pragma once
#include "core/experiments/mazes/maze.h"
#include "core/experiments/statistics.h"

typedef struct {
    double alpha;
    double evaporation;
    double floor; /* above 0: the least that a scent counts as */
} WpScent;

typedef struct {
    guint short_length, long_length;
    guint ticks, colonies;
    guint window;   /* the last ticks, over which the outcome is counted */
    guint patience; /* the most ticks to wait for a colony to leave a spent source */
} WpBranches;

typedef struct {
    WpSample short_share; /* of each colony's ants in the window */
    double on_long;       /* the share of colonies that sent most of those by the long branch */
} WpBranchScore;

/* `curve` has a place for each tick, and gets the mean chance of taking the short branch. */
WpBranchScore wp_ants_on_branches(const WpBranches *branches, const WpScent *scent, GRand *random,
                                  double *curve);

/* After its ticks, the short branch earns nothing. Gives the median of the ticks until it is the less likely,
 * infinite if patience ends first. A share `whim` of ants choose at random. */
double wp_ants_leaving_spent_source(const WpBranches *branches, const WpScent *scent, double whim,
                                    GRand *random);

typedef struct {
    WpSample length; /* of the path found by hill-climbing on the scent that is left */
    WpSample steps;  /* of all the ants in a maze */
} WpTrailScore;

/* Ants cross the maze in turn, and each spreads `deposit` along its final path. Adds one value to each
 * sample, and each ant's length to its place in `curve`. */
void wp_ants_in_maze(const WpMaze *maze, const WpScent *scent, guint ants, double deposit, GRand *random,
                     WpTrailScore *score, double *curve);
