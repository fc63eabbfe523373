/* lab/society.h: Abramson's agents, who pool their fuzzy cognitive maps (FCMs) in pairs, and walk towards
 * partners with whom they did well. docs/research/experiments.md has the steps of a cycle.
 * Ownership: the rules outlive the society. */
#pragma once
#include "core/fit/cognitive_map.h"
#include "core/fit/swarm.h"

typedef enum {
    WP_EDGES_WRAP, /* a torus */
    WP_EDGES_WALLS,
} WpEdges;

typedef struct {
    guint side;
    WpEdges edges;
} WpGrid;

typedef struct {
    double x, y;
} WpPoint;

/* The shortest way from one coordinate to another. */
static inline double wp_grid_offset(const WpGrid *grid, double from, double to) {
    double offset = to - from;
    double side = grid->edges == WP_EDGES_WRAP ? grid->side : 0;
    return 2 * offset > side ? offset - side : 2 * offset < -side ? offset + side : offset;
}

static inline double wp_squared_distance(const WpGrid *grid, WpPoint from, WpPoint to) {
    double across = wp_grid_offset(grid, from.x, to.x);
    double down = wp_grid_offset(grid, from.y, to.y);
    return across * across + down * down;
}

/* Brings back a spot that is less than a side beyond an edge. */
static inline WpPoint wp_grid_wrapped(const WpGrid *grid, WpPoint spot) {
    double side = grid->side;
    return (WpPoint){spot.x + side * ((spot.x < 0) - (spot.x >= side)),
                     spot.y + side * ((spot.y < 0) - (spot.y >= side))};
}

/* Several cognitive maps over the same nodes. Each has a weight from every node to every other, so that maps
 * can be averaged and moved by a swarm. */

typedef struct {
    guint count, nodes;
    gsize edges;       /* of one map */
    WpNodeKind *kinds; /* a row for each map */
    double *weights;   /* likewise */
    guint32 *first_edge, *causes;
} WpFcms;

/* All nodes are concepts, and all weights 0. There are at least two nodes. */
WpFcms *wp_fcms_new(guint count, guint nodes);
void wp_fcms_free(WpFcms *fcms);

static inline WpNodeKind *wp_fcm_kinds(const WpFcms *fcms, guint index) {
    return fcms->kinds + (gsize)index * fcms->nodes;
}

static inline double *wp_fcm_weights(const WpFcms *fcms, guint index) {
    return fcms->weights + index * fcms->edges;
}

/* The nodes differ. */
static inline double *wp_fcm_weight(const WpFcms *fcms, guint index, guint cause, guint effect) {
    return wp_fcm_weights(fcms, index) + fcms->first_edge[effect] + cause - (cause > effect);
}

/* Averages the two maps and chooses an action by `index`'s kinds; `partner` may be `index` itself. `state`
 * gets the activations. */
WpSettling wp_fcm_choose(const WpFcms *fcms, guint index, guint partner, double *state);

/* How one map ends with this policy node on alone, or with none (-1). */
WpEnding wp_fcm_try(const WpFcms *fcms, guint index, int policy, double *state, WpSettling *outcome);

/* How an agent takes its leader's kind of a node. */
typedef enum {
    WP_IMITATE_BY_COPY,
    WP_IMITATE_BY_SWAP, /* it exchanges two of its own, so it keeps as many of each kind */
} WpImitation;

typedef struct {
    WpGrid grid; /* it has a cell for each agent */
    guint agents, cycles;
    const WpFcms *maps;               /* dealt to the agents in turn; NULL for random ones */
    guint nodes, policies, utilities; /* of each map; the last two are for random ones */
    double first_range;               /* as a share of the side */
    double least_range;               /* in cells */
    double shrinking;                 /* multiplies the range after a success */
    double tolerance;                 /* a fall in fitness of this much is still a success */
    double recency;                   /* the newest fitness's share in the running average */
    double distrust;                  /* multiplies the preference for a partner whose map gave no outcome */
    WpImitation imitation;
    WpSwarmRules swarm;
} WpSocietyRules;

typedef enum {
    WP_MEETING_NONE,
    WP_MEETING_VOID,
    WP_MEETING_SUCCESS,
    WP_MEETING_FAILURE,
} WpMeeting;

typedef struct {
    double range;
    double fitness, average_fitness, best_fitness; /* the first is the latest */
    int policy;                                    /* the latest chosen, or -1 */
    guint partner;
    WpMeeting meeting;
    double *activations, *preferences, *velocity, *best_weights;
    guint *neighbours, neighbour_count;
} WpSocialAgent;

/* Read-only outside. */
typedef struct {
    const WpSocietyRules *rules;
    GRand *random;
    guint cycle; /* how many are done */
    WpSocialAgent *agents;
    WpPoint *spots;
    WpFcms *fcms, *snapshot;
    guint8 *is_taken; /* by cell */
} WpSociety;

WpSociety *wp_society_new(const WpSocietyRules *rules, guint32 seed);
void wp_society_free(WpSociety *society);

/* The baseline does not adapt: its agents' maps never change. */
void wp_society_cycle(WpSociety *society, gboolean adapts);

/* A coalition is two or more agents joined by a chain of neighbours. Numbers them from 0, the largest first,
 * with -1 for an agent alone, and gives how many there are. */
guint wp_society_coalitions(const WpSociety *society, int *coalition_of);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpSociety, wp_society_free)
