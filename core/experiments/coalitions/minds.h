/* core/experiments/coalitions/minds.h: several cognitive maps over the same nodes. Each has a weight from
 * every node to every other, so that maps can be averaged and moved by a swarm. */
#pragma once
#include "core/collective/cognitive_map.h"

typedef struct {
    guint count, nodes;
    gsize edges;       /* of one map */
    WpNodeKind *kinds; /* a row for each map */
    double *weights;   /* likewise */
    guint32 *first_edge, *causes;
} WpMinds;

/* All nodes are concepts, and all weights 0. There are at least two nodes. */
WpMinds *wp_minds_new(guint count, guint nodes);
void wp_minds_free(WpMinds *minds);

static inline WpNodeKind *wp_mind_kinds(const WpMinds *minds, guint mind) {
    return minds->kinds + (gsize)mind * minds->nodes;
}

static inline double *wp_mind_weights(const WpMinds *minds, guint mind) {
    return minds->weights + mind * minds->edges;
}

/* The nodes differ. */
static inline double *wp_mind_weight(const WpMinds *minds, guint mind, guint cause, guint effect) {
    return wp_mind_weights(minds, mind) + minds->first_edge[effect] + cause - (cause > effect);
}

/* Both have the same nodes. */
void wp_mind_copy(WpMinds *to, guint mind, const WpMinds *from, guint original);

/* Averages the two maps and chooses an action by `mind`'s kinds; `partner` may be `mind` itself. `state` gets
 * the activations. */
WpSettling wp_mind_choose(const WpMinds *minds, guint mind, guint partner, double *state);

/* How one map ends with this policy node on alone, or with none (-1). */
WpEnding wp_mind_try(const WpMinds *minds, guint mind, int policy, double *state, WpSettling *outcome);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpMinds, wp_minds_free)
