/* core/experiments/mazes/specialists.h: the division of labour. */
#pragma once
#include "core/experiments/statistics.h"

/* Nodes lie on a ring. Each specialist knows a maze over its own stretch, and the start of the next. */
typedef struct {
    guint specialists;
    guint stretch; /* nodes, at least 2 */
    double passages_per_node;
    guint worlds, problems; /* the latter in each world */
} WpRing;

/* Samples have a value for each world. */
typedef struct {
    WpSample alone,
        together;    /* the share of problems that one specialist solves, and that their union does */
    WpSample length; /* of the union's shortest paths */
} WpRingScore;

/* `overlap` is at most the nodes beyond one stretch. */
WpRingScore wp_solve_on_ring(const WpRing *ring, guint overlap, GRand *random);

/* Specialisation, after Gaines: who does a task well gets more of its kind, and grows better at it. */
typedef struct {
    guint workers, topics, tasks, runs;
    guint window;       /* the last tasks, over which success is counted */
    double first_skill; /* above 0: the chance of success, and the level to which skill fades */
    double learning, forgetting;
} WpPractice;

/* A task goes to a worker in proportion to skill^favour. Gives each run's share of successes in the window.
 * `curve` has a place for each task, and gets the mean chance of success. */
WpSample wp_practise(const WpPractice *practice, double favour, GRand *random, double *curve);
