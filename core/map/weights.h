/* core/map/weights.h: the numbers in the ranking that can be fitted to a site. docs/learning.md has the
 * formulas. */
#pragma once
#include <glib.h>

typedef enum {
    WP_WEIGHT_TRANSITIVITY, /* these two multiply the owner's bonuses */
    WP_WEIGHT_SYMMETRY,
    WP_WEIGHT_WRITTEN_PRIOR,
    WP_WEIGHT_AHEAD_PRIOR,
    WP_WEIGHT_TRAIL_DECAY,
    WP_WEIGHT_ENTRY_PAGE,
    WP_WEIGHT_NEXT_BY_AHEAD,
    WP_WEIGHT_ONE_STEP,
    WP_WEIGHT_ONE_STEP_UNREAD,
    WP_WEIGHT_TWO_STEPS,
    WP_WEIGHT_TOGETHER,
    WP_WEIGHT_POPULARITY,
    WP_WEIGHT_COUNT,
} WpWeight;

typedef struct {
    double of[WP_WEIGHT_COUNT];
} WpWeights;

typedef struct {
    const char *name; /* the store holds it */
    double usual;
    double reach; /* a fitted value is at most this many times greater or smaller */
    const char *meaning;
} WpWeightKind;

const WpWeightKind *wp_weight_kind(WpWeight weight);
WpWeights wp_usual_weights(void);

/* FALSE, and no change, for an unknown name or a value out of reach. */
gboolean wp_weights_set(WpWeights *weights, const char *name, double value);
