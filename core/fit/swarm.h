/* core/fit/swarm.h: particle swarms, after Kennedy and Eberhart. */
#pragma once
#include "core/progress.h"

typedef struct {
    double first_inertia, last_inertia;
    double own_pull, leader_pull; /* phi1 and phi2 */
    double top_speed;
    double low, high; /* positions are kept between these */
} WpSwarmRules;

/* The customary rules, for positions from 0 to 1. */
#define WP_USUAL_SWARM(speed) ((WpSwarmRules){0.9, 0.4, 2, 2, (speed), 0, 1})

typedef struct {
    double *position, *velocity;
    const double *own_best, *leader;
    gsize dimensions;
} WpParticle;

/* One dimension's new velocity. The luck is two fresh numbers from 0 to 1. */
double wp_swarm_velocity(const WpSwarmRules *rules, double inertia, const WpParticle *particle,
                         gsize dimension, double own_luck, double leader_luck);

/* One step. Inertia falls evenly as `elapsed` goes from 0 to 1. */
void wp_swarm_move(const WpSwarmRules *rules, double elapsed, const WpParticle *particle, GRand *random);

typedef struct {
    WpSwarmRules rules;
    guint dimensions, particles, rounds;
    const double *starts; /* the positions of the first `start_count` particles; the others start anywhere */
    guint start_count;
    double (*score)(const double *position, void *data); /* higher is better; NaN is void */
    void *data;
    const WpWatch *watch;
} WpSwarmSearch;

/* Scores each particle once a round. Gives the best score, and its position in `best`; of equals, the
 * first. */
double wp_swarm_search(const WpSwarmSearch *search, GRand *random, double *best);
