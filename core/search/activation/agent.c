/* `agent`: the most active unexplored page passes its activation on, then the next, until no new leader
 * appears or the budget is spent. It leaves pages untouched that would get too little to matter. */
#include "core/search/activation/field.h"

#define MOST_EXPLORED 60

static WpNode *most_active_unexplored(const WpField *field) {
    WpNode *best = NULL;
    double most = -1;
    for (guint i = 0; i < field->nodes->len; i++) {
        WpNode *node = wp_field_node(field, i);
        double activation =
            node->pending > 0 && !node->is_explored ? field->flow->activation(field, node) : -1;
        if (activation > most) {
            most = activation;
            best = node;
        }
    }
    return best;
}

void wp_flow_by_agent(WpField *field) {
    guint fruitless = 0;
    for (guint explored = 0; explored < MOST_EXPLORED && fruitless < field->flow->patience; explored++) {
        WpNode *node = most_active_unexplored(field);
        if (!node)
            return;
        guint new_leaders = field->new_leaders;
        wp_field_pass_on(field, node, node->pending, field->flow->negligible);
        if (field->trace)
            wp_field_trace_step(field, node);
        if (field->new_leaders != new_leaders)
            fruitless = 0;
        else if (!node->is_leader) /* the leaders themselves are always explored */
            fruitless++;
    }
}
