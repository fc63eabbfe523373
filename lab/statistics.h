/* lab/statistics.h: random choices, and what a set of runs says. */
#pragma once
#include <glib.h>

/* From 0 up to but not including `count`, which is above 0. */
static inline guint wp_pick(GRand *random, guint count) {
    return count == 1 ? 0 : (guint)g_rand_int_range(random, 0, (gint32)count);
}

/* An index, in proportion to its weight. No weight is negative; 0 if none is above 0. */
guint wp_pick_weighted(GRand *random, const double *weights, guint count);

/* The index of the greatest weight; of equals, any. */
guint wp_pick_heaviest(GRand *random, const double *weights, guint count);

/* Fills `order` with the numbers below `count`, in any order. */
void wp_pick_order(GRand *random, guint *order, guint count);

/* Start with {0}. */
typedef struct {
    guint count;
    double mean, squares; /* the latter sums the squared distances from the mean */
} WpSample;

/* NaN is left out. */
void wp_sample_add(WpSample *sample, double value);
/* NaN without a value. */
double wp_sample_mean(const WpSample *sample);
/* The standard deviation, and the standard error of the mean; NaN without two values. */
double wp_sample_deviation(const WpSample *sample);
double wp_sample_error(const WpSample *sample);

/* The two-sided p of Welch's t-test. NaN without two values in each, or if no value varies. */
double wp_welch_p(const WpSample *one, const WpSample *other);

/* Sorts `values`. */
double wp_median(double *values, guint count);
