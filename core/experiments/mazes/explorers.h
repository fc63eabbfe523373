/* core/experiments/mazes/explorers.h: Johnson's maze. Explorers each map it at random, and their maps are
 * averaged. */
#pragma once
#include "core/experiments/mazes/maze.h"
#include "core/experiments/statistics.h"
#include "core/stop.h"

typedef struct {
    WpMazeSize size;
    guint mazes, explorers;
    double tried_weight; /* the last exit from a node weighs 1, and the others tried weigh this */
} WpExploring;

/* Samples have a path's length for each maze. */
typedef struct {
    guint size;
    WpSample collective, average_member, best_member;
    guint beats_average, beats_best, ties_best; /* mazes */
} WpCollectiveScore;

/* Gives an array of WpCollectiveScore: for collectives of 1, 2, 5, 10, 20 and so on, and last for all. */
GArray *wp_explore_mazes(const WpExploring *rules, GRand *random, const WpWatch *watch, WpSample *shortest);
