#include "core/search/activation/from_words.h"

/* Each raises a match by less than this share: they refine the words' order, and never drown it. */
#define WRITTEN_FLOW_GAIN 0.1
#define LEARNED_FLOW_GAIN 0.5
#define WEAR_GAIN 1.0
/* The inflow that earns half of its gain; the best match passes on 1. */
#define HALF_INFLOW 0.5
/* Wear is measured against the best matches', plus this many clicks, so that one click does little. */
#define FEW_CLICKS 3.0
#define WORD_DECAY 0.5

/* A page without the words comes in from a match with this much of the best score, by a tie this strong. */
#define STRONG_MATCH 0.5
#define STRONG_TIE 0.03
#define MOST_ONWARD 10

#define WORD_ALLOWANCE 150000

static gboolean carries(const WpNode *from, const WpTie *tie, const WpNode *to, G_GNUC_UNUSED double gift) {
    return (to && to->keyword > 0) ||
           (tie->kind == WP_TIE_ONWARD && from->keyword >= STRONG_MATCH && tie->share >= STRONG_TIE);
}

static double conductance(const WpNode *node) {
    return WORD_DECAY * node->keyword;
}

/* Rises from 0 towards 1. */
static double saturate(double amount, double half) {
    return amount / (amount + half);
}

static double lift(const WpField *field, const WpNode *node) {
    double learned = node->inflow[WP_TIE_ONWARD] + node->inflow[WP_TIE_OTHER];
    return (1 + WRITTEN_FLOW_GAIN * saturate(node->inflow[WP_TIE_WRITTEN], HALF_INFLOW) +
            LEARNED_FLOW_GAIN * saturate(learned, HALF_INFLOW)) *
           (1 + WEAR_GAIN * saturate(node->wear, field->usual_wear));
}

static double activation(const WpField *field, const WpNode *node) {
    return node->keyword * lift(field, node);
}

static void seed(WpField *field, const GArray *matches) {
    guint best_count = MIN(matches->len, WP_LIST_LENGTH);
    field->usual_wear = FEW_CLICKS;
    for (guint i = 0; i < matches->len; i++) {
        const WpFound *match = &g_array_index(matches, WpFound, i);
        WpNode *node = wp_field_add(field, match->page);
        node->keyword = match->score / g_array_index(matches, WpFound, 0).score;
        /* Squared, so that a crowd of weak matches does not outvote the strong ones. */
        node->pending = node->keyword * node->keyword;
        if (i < best_count) {
            wp_field_read(field, node);
            field->usual_wear += node->wear / best_count;
        }
    }
    for (guint i = 0; i < field->nodes->len; i++)
        wp_field_rank(field, wp_field_node(field, i));
}

void wp_flow_from_words(WpField *field, WpSearchMethod method, const GArray *matches, GArray *found,
                        GArray *onward) {
    static const WpFlow flow = {carries, conductance, activation, .most_neighbours = 0, .patience = 10};
    wp_field_begin(field, &flow, WORD_ALLOWANCE);
    seed(field, matches);
    wp_flow(field, method, NULL);

    for (guint i = 0; i < matches->len; i++) {
        WpFound match = g_array_index(matches, WpFound, i);
        const WpNode *node = wp_field_add(field, match.page);
        match.score *= lift(field, node);
        match.via = match.via ? match.via : node->via;
        g_array_append_val(found, match);
    }
    for (guint i = 0; i < field->nodes->len; i++) {
        const WpNode *node = wp_field_node(field, i);
        WpFound page = {node->page, saturate(wp_node_inflow(node), HALF_INFLOW), WP_FOUND_BY_READERS,
                        node->via};
        if (node->keyword == 0 && page.score > 0 && !node->is_clue)
            g_array_append_val(onward, page);
    }
    g_array_sort(onward, wp_found_best_first);
    g_array_set_size(onward, MIN(onward->len, MOST_ONWARD));
}
