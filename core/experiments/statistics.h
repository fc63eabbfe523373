/* core/experiments/statistics.h: what a set of runs says. */
#pragma once
#include <glib.h>

/* Start with {0}. */
typedef struct {
    guint count;
    double mean, squares; /* the latter sums the squared distances from the mean */
} WpSample;

/* NaN is left out. */
void wp_sample_add(WpSample *sample, double value);
/* NaN without a value. */
double wp_sample_mean(const WpSample *sample);
/* The standard error of the mean; NaN without two values. */
double wp_sample_error(const WpSample *sample);

/* The two-sided p of Welch's t-test. NaN without two values in each, or if no value varies. */
double wp_welch_p(const WpSample *one, const WpSample *other);

/* Sorts `values`. */
double wp_median(double *values, guint count);
