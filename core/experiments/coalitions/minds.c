#include "core/experiments/coalitions/minds.h"

#include <string.h>

WpMinds *wp_minds_new(guint count, guint nodes) {
    gsize edges = (gsize)nodes * (nodes - 1);
    WpMinds *minds = g_new(WpMinds, 1);
    *minds = (WpMinds){.count = count,
                       .nodes = nodes,
                       .edges = edges,
                       .kinds = g_new0(WpNodeKind, (gsize)count * nodes),
                       .weights = g_new0(double, count *edges),
                       .first_edge = g_new0(guint32, nodes + 1),
                       .causes = g_new0(guint32, edges)};
    guint32 edge = 0;
    for (guint effect = 0; effect < nodes; effect++) {
        for (guint cause = 0; cause < nodes; cause++)
            if (cause != effect)
                minds->causes[edge++] = cause;
        minds->first_edge[effect + 1] = edge;
    }
    return minds;
}

void wp_minds_free(WpMinds *minds) {
    g_free(minds->kinds);
    g_free(minds->weights);
    g_free(minds->first_edge);
    g_free(minds->causes);
    g_free(minds);
}

void wp_mind_copy(WpMinds *to, guint mind, const WpMinds *from, guint original) {
    memcpy(wp_mind_kinds(to, mind), wp_mind_kinds(from, original), from->nodes * sizeof *from->kinds);
    memcpy(wp_mind_weights(to, mind), wp_mind_weights(from, original), from->edges * sizeof *from->weights);
}

static WpCognitiveMap map_of(const WpMinds *minds, guint mind, const double *weights) {
    return (WpCognitiveMap){minds->nodes, wp_mind_kinds(minds, mind), minds->first_edge, minds->causes,
                            weights};
}

WpSettling wp_mind_choose(const WpMinds *minds, guint mind, guint partner, double *state) {
    g_autofree double *mean = g_memdup2(wp_mind_weights(minds, mind), minds->edges * sizeof *mean);
    wp_average_in(mean, wp_mind_weights(minds, partner), minds->edges, 2);
    for (guint node = 0; node < minds->nodes; node++)
        state[node] = WP_UNKNOWN_ACTIVATION;
    WpCognitiveMap map = map_of(minds, mind, mean);
    return wp_cognitive_choose(&map, state);
}

WpEnding wp_mind_try(const WpMinds *minds, guint mind, int policy, double *state, WpSettling *outcome) {
    WpCognitiveMap map = map_of(minds, mind, wp_mind_weights(minds, mind));
    for (guint node = 0; node < minds->nodes; node++)
        state[node] = map.kinds[node] == WP_NODE_POLICY ? (int)node == policy : WP_UNKNOWN_ACTIVATION;
    WpEnding ending = wp_cognitive_ending(&map, state);
    *outcome = wp_cognitive_settle(&map, state);
    outcome->policy = policy;
    return ending;
}
