/* core/fit/cognitive_map.h: fuzzy cognitive maps, after Kosko and Abramson. docs/research/experiments.md has
 * the formulas.
 * Ownership: a map only points at its caller's arrays. */
#pragma once
#include <glib.h>

#define WP_UNKNOWN_ACTIVATION 0.5

typedef enum {
    WP_NODE_CONCEPT,
    WP_NODE_POLICY, /* an action, held at 0 or 1 */
    WP_NODE_DESIRABLE,
    WP_NODE_UNDESIRABLE,
    WP_NODE_KINDS,
} WpNodeKind;

typedef struct {
    guint count;
    const WpNodeKind *kinds;
    /* The edges into node i are those from first_edge[i] up to first_edge[i + 1]. None comes from i
     * itself. */
    const guint32 *first_edge, *causes;
    const double *weights;
} WpCognitiveMap;

typedef enum {
    WP_ENDING_SETTLED,
    WP_ENDING_CYCLE,
    WP_ENDING_CHAOS,
} WpEnding;

typedef struct {
    double fitness; /* the desirable share of the utility nodes' activation; NaN if it did not settle */
    guint steps;
    int policy; /* the node that wp_cognitive_choose chose, or -1 */
} WpSettling;

/* Updates all but the policy nodes together, once. */
void wp_cognitive_step(const WpCognitiveMap *map, const double *state, double *next);

/* Steps `state` until it rests, with its policy nodes as they are. */
WpSettling wp_cognitive_settle(const WpCognitiveMap *map, double *state);

/* Settles `state` with each policy node on alone, and leaves it as the fittest did. One run that does not
 * settle voids the whole. */
WpSettling wp_cognitive_choose(const WpCognitiveMap *map, double *state);

/* How a run from `start` ends. It keeps every state, so it is for showing a small map. */
WpEnding wp_cognitive_ending(const WpCognitiveMap *map, const double *start);

/* A collective map is the mean of its members' maps: this takes the nth of them into `mean`, from n = 1. */
void wp_average_in(double *mean, const double *member, gsize length, guint n);
