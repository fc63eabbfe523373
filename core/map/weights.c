#include "core/map/weights.h"

/* A value at the end of its reach may have been rounded for printing. */
#define ROUNDING 1.01

const WpWeightKind *wp_weight_kind(WpWeight weight) {
    static const WpWeightKind kinds[WP_WEIGHT_COUNT] = {
        [WP_WEIGHT_TRANSITIVITY] = {"transitivity", 1, 10, "Times the bonus learn.transitivity"},
        [WP_WEIGHT_SYMMETRY] = {"symmetry", 1, 10, "Times the bonus learn.symmetry"},
        [WP_WEIGHT_WRITTEN_PRIOR] = {"written_prior", 10, 10,
                                     "Clicks that a page's written links start with"},
        [WP_WEIGHT_AHEAD_PRIOR] = {"ahead_prior", 240, 10, "Caution about where a page's readers end up"},
        [WP_WEIGHT_TRAIL_DECAY] = {"trail_decay", 0.3, 3, "An earlier page's say, beside the one after it"},
        [WP_WEIGHT_ENTRY_PAGE] = {"entry_page", 1.6, 4, "The extra say of a visit's first page"},
        [WP_WEIGHT_NEXT_BY_AHEAD] = {"next_by_ahead", 0.05, 20, "Next pages: by where readers end up"},
        [WP_WEIGHT_ONE_STEP] = {"one_step", 1.5, 10, "Shortcuts: by the chance of one click"},
        [WP_WEIGHT_ONE_STEP_UNREAD] = {"one_step_unread", 8, 20,
                                       "The same, on a page whose links are unknown"},
        [WP_WEIGHT_TWO_STEPS] = {"two_steps", 1.5, 10, "Shortcuts: by the chance of two clicks"},
        [WP_WEIGHT_TOGETHER] = {"together", 0.1, 30, "Shortcuts: by being read in the same visits"},
        [WP_WEIGHT_POPULARITY] = {"popularity", 4, 10, "Shortcuts: by popularity, on quiet pages"},
    };
    return &kinds[weight];
}

WpWeights wp_usual_weights(void) {
    WpWeights weights;
    for (WpWeight weight = 0; weight < WP_WEIGHT_COUNT; weight++)
        weights.of[weight] = wp_weight_kind(weight)->usual;
    return weights;
}

gboolean wp_weights_set(WpWeights *weights, const char *name, double value) {
    for (WpWeight weight = 0; weight < WP_WEIGHT_COUNT; weight++) {
        const WpWeightKind *kind = wp_weight_kind(weight);
        double reach = kind->reach * ROUNDING;
        if (g_strcmp0(kind->name, name) == 0 && value >= kind->usual / reach &&
            value <= kind->usual * reach) {
            weights->of[weight] = value;
            return TRUE;
        }
    }
    return FALSE;
}
