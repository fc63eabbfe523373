/* `spread`: the sources and their most active neighbours all pass on what they have received, round after
 * round, until the leaders settle. */
#include "core/search/activation/field.h"

#define MOST_ROUNDS 6

typedef struct {
    WpNode *node;
    double amount;
} Member;

static int fullest_first(const void *left, const void *right) {
    const Member *a = left;
    const Member *b = right;
    if (a->amount != b->amount)
        return a->amount < b->amount ? 1 : -1;
    return (a->node->page->facts.id > b->node->page->facts.id) -
           (a->node->page->facts.id < b->node->page->facts.id);
}

/* Adds the unexplored pages that have most to pass on. */
static void enlist(const WpField *field, GArray *members, guint most) {
    g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(Member));
    for (guint i = 0; i < field->nodes->len; i++) {
        Member member = {wp_field_node(field, i), wp_field_node(field, i)->pending};
        if (member.amount > 0 && !member.node->is_explored)
            g_array_append_val(waiting, member);
    }
    g_array_sort(waiting, fullest_first);
    g_array_append_vals(members, waiting->data, MIN(waiting->len, most));
}

/* Returns whether the leaders changed. */
static gboolean run_round(WpField *field, GArray *members) {
    guint new_leaders = field->new_leaders;
    for (guint i = 0; i < members->len; i++) {
        Member *member = &g_array_index(members, Member, i);
        member->amount = member->node->pending;
        member->node->pending = 0;
    }
    for (guint i = 0; i < members->len; i++) {
        const Member *member = &g_array_index(members, Member, i);
        if (member->amount > 0)
            wp_field_pass_on(field, member->node, member->amount, 0);
    }
    if (field->trace)
        wp_field_trace_step(field, NULL);
    return field->new_leaders != new_leaders;
}

void wp_flow_by_spreading(WpField *field) {
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Member));
    enlist(field, members, G_MAXUINT);
    run_round(field, members);
    enlist(field, members, field->flow->most_neighbours);
    for (int round = 1; round < MOST_ROUNDS; round++)
        if (!run_round(field, members))
            break;
}
