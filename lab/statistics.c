#include "lab/statistics.h"

#include <math.h>
#include <stdlib.h>

#include "core/arrays.h"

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

double wp_sample_deviation(const WpSample *sample) {
    return sample->count < 2 ? NAN : sqrt(sample->squares / (sample->count - 1));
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

WP_DEFINE_RISING(by_value, double, )

double wp_median(double *values, guint count) {
    qsort(values, count, sizeof *values, by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
