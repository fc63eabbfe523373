/* core/experiments/chance.h: random choices. */
#pragma once
#include <glib.h>

/* From 0 up to but not including `count`, which is above 0. */
static inline guint wp_pick(GRand *random, guint count) {
    return count == 1 ? 0 : (guint)g_rand_int_range(random, 0, (gint32)count);
}

/* An index, in proportion to its weight. No weight is negative, and one is above 0. */
guint wp_pick_weighted(GRand *random, const double *weights, guint count);

/* The index of the greatest weight; of equals, any. */
guint wp_pick_heaviest(GRand *random, const double *weights, guint count);

/* Fills `order` with the numbers below `count`, in any order. */
void wp_pick_order(GRand *random, guint *order, guint count);
