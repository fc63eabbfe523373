#include "core/fit/cognitive_map.h"

#include <math.h>
#include <string.h>

#define MOST_SETTLING_STEPS 100
#define SETTLED_WITHIN 1e-4
#define NOTHING 1e-9

void wp_cognitive_step(const WpCognitiveMap *map, const double *state, double *next) {
    for (guint i = 0; i < map->count; i++) {
        double sum = next[i] = state[i];
        if (map->kinds[i] == WP_NODE_POLICY)
            continue;
        for (guint32 edge = map->first_edge[i]; edge < map->first_edge[i + 1]; edge++)
            sum += map->weights[edge] * state[map->causes[edge]];
        next[i] = 1 / (1 + exp(-sum));
    }
}

static gboolean are_close(const double *state, const double *other, guint count) {
    for (guint i = 0; i < count; i++)
        if (fabs(state[i] - other[i]) >= SETTLED_WITHIN)
            return FALSE;
    return TRUE;
}

static double fitness_of(const WpCognitiveMap *map, const double *state) {
    double sums[WP_NODE_KINDS] = {0};
    for (guint i = 0; i < map->count; i++)
        sums[map->kinds[i]] += state[i];
    return sums[WP_NODE_DESIRABLE] / (sums[WP_NODE_DESIRABLE] + sums[WP_NODE_UNDESIRABLE] + NOTHING);
}

WpSettling wp_cognitive_settle(const WpCognitiveMap *map, double *state) {
    g_autofree double *next = g_new0(double, map->count + 1);
    for (guint steps = 1; steps <= MOST_SETTLING_STEPS; steps++) {
        wp_cognitive_step(map, state, next);
        gboolean rests = are_close(state, next, map->count);
        memcpy(state, next, map->count * sizeof *state);
        if (rests)
            return (WpSettling){fitness_of(map, state), steps, -1};
    }
    return (WpSettling){NAN, MOST_SETTLING_STEPS, -1};
}

WpSettling wp_cognitive_choose(const WpCognitiveMap *map, double *state) {
    g_autofree double *start = g_new0(double, (gsize)map->count * 2 + 1);
    double *trial = start + map->count;
    for (guint i = 0; i < map->count; i++)
        start[i] = map->kinds[i] == WP_NODE_POLICY ? 0 : state[i];
    WpSettling best = {.policy = -1};
    for (guint i = 0; i < map->count && !isnan(best.fitness); i++) {
        if (map->kinds[i] != WP_NODE_POLICY)
            continue;
        memcpy(trial, start, map->count * sizeof *trial);
        trial[i] = 1;
        WpSettling outcome = wp_cognitive_settle(map, trial);
        if (best.policy < 0 || isnan(outcome.fitness) || outcome.fitness > best.fitness) {
            best = (WpSettling){outcome.fitness, outcome.steps, (int)i};
            memcpy(state, trial, map->count * sizeof *state);
        }
    }
    return best.policy < 0 ? wp_cognitive_settle(map, state) : best;
}

WpEnding wp_cognitive_ending(const WpCognitiveMap *map, const double *start) {
    g_autofree double *states = g_new0(double, (gsize)map->count *(MOST_SETTLING_STEPS + 1) + 1);
    double *last = memcpy(states, start, map->count * sizeof *start);
    for (guint step = 0; step < MOST_SETTLING_STEPS; step++, last += map->count) {
        wp_cognitive_step(map, last, last + map->count);
        if (are_close(last, last + map->count, map->count))
            return WP_ENDING_SETTLED;
    }
    for (const double *earlier = states; earlier < last; earlier += map->count)
        if (are_close(earlier, last, map->count))
            return WP_ENDING_CYCLE;
    return WP_ENDING_CHAOS;
}

void wp_average_in(double *mean, const double *member, gsize length, guint n) {
    for (gsize i = 0; i < length; i++)
        mean[i] = n == 1 ? member[i] : mean[i] + (member[i] - mean[i]) / n;
}
