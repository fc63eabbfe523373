#include "core/experiments/chance.h"

/* Means of the same numbers in another order differ by rounding. */
#define EQUAL_WITHIN 1e-12

guint wp_pick_weighted(GRand *random, const double *weights, guint count) {
    double sum = 0;
    for (guint i = 0; i < count; i++)
        sum += weights[i];
    double left = sum * g_rand_double(random);
    guint chosen = 0;
    for (guint i = 0; i < count && left >= 0; i++) {
        chosen = weights[i] > 0 ? i : chosen;
        left -= weights[i];
    }
    return chosen;
}

guint wp_pick_heaviest(GRand *random, const double *weights, guint count) {
    guint chosen = 0;
    guint equals = 1;
    for (guint i = 1; i < count; i++) {
        if (weights[i] < weights[chosen] - EQUAL_WITHIN)
            continue;
        equals = weights[i] > weights[chosen] + EQUAL_WITHIN ? 1 : equals + 1;
        if (wp_pick(random, equals) == 0)
            chosen = i;
    }
    return chosen;
}

void wp_pick_order(GRand *random, guint *order, guint count) {
    for (guint i = 0; i < count; i++) {
        guint place = wp_pick(random, i + 1);
        order[i] = place == i ? i : order[place];
        order[place] = i;
    }
}
