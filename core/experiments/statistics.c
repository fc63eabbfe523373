#include "core/experiments/statistics.h"

#include <math.h>
#include <stdlib.h>

#define SLICES 20000

void wp_sample_add(WpSample *sample, double value) {
    if (isnan(value))
        return;
    double distance = value - sample->mean;
    sample->mean += distance / ++sample->count;
    sample->squares += distance * (value - sample->mean);
}

double wp_sample_mean(const WpSample *sample) {
    return sample->count ? sample->mean : NAN;
}

double wp_sample_error(const WpSample *sample) {
    return sample->count < 2 ? NAN : sqrt(sample->squares / (sample->count - 1) / sample->count);
}

static double area_under_sine_power(double power, double end) {
    double sum = 0;
    for (int i = 0; i < SLICES; i++)
        sum += pow(sin((i + 0.5) * end / SLICES), power);
    return sum * end / SLICES;
}

/* With t = sqrt(freedom) / tan(angle), Student's density is in proportion to sin(angle)^(freedom - 1).
 * Debian's C libraries that have this distribution are under the GPL. */
static double both_tails(double t, double freedom) {
    return area_under_sine_power(freedom - 1, atan2(sqrt(freedom), fabs(t))) /
           area_under_sine_power(freedom - 1, G_PI_2);
}

double wp_welch_p(const WpSample *one, const WpSample *other) {
    double first = pow(wp_sample_error(one), 2);
    double second = pow(wp_sample_error(other), 2);
    double both = first + second;
    if (!(both > 0))
        return NAN;
    double freedom =
        1 / (pow(first / both, 2) / (one->count - 1) + pow(second / both, 2) / (other->count - 1));
    return both_tails((one->mean - other->mean) / sqrt(both), freedom);
}

static int by_value(const void *one, const void *other) {
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

double wp_median(double *values, guint count) {
    qsort(values, count, sizeof *values, by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
