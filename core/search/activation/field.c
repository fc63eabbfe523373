#include "core/search/activation/field.h"

#include <string.h>

#define BLOCK_NODES 256

void wp_field_init(WpField *field, const WpMap *map, const WpRankSettings *settings,
                   const WpAudience *audience) {
    *field = (WpField){.reader = {.map = map, .settings = settings, .audience = audience},
                       .nodes = g_ptr_array_new(),
                       .blocks = g_ptr_array_new_with_free_func(g_free),
                       .by_id = g_hash_table_new(NULL, NULL),
                       .ties = g_array_new(FALSE, FALSE, sizeof(WpTie))};
}

void wp_field_clear(WpField *field) {
    g_ptr_array_unref(field->nodes);
    g_ptr_array_unref(field->blocks);
    g_hash_table_unref(field->by_id);
    g_array_unref(field->ties);
}

static WpNode *find(const WpField *field, WpPageId id) {
    return g_hash_table_lookup(field->by_id, GUINT_TO_POINTER(id));
}

WpNode *wp_field_add(WpField *field, const WpPage *page) {
    WpNode *node = find(field, page->facts.id);
    if (node)
        return node;
    guint place = field->nodes->len % BLOCK_NODES;
    if (place == 0)
        g_ptr_array_add(field->blocks, g_new(WpNode, BLOCK_NODES));
    node = (WpNode *)field->blocks->pdata[field->blocks->len - 1] + place;
    *node = (WpNode){.page = page, .agreement = 1};
    g_ptr_array_add(field->nodes, node);
    g_hash_table_insert(field->by_id, GUINT_TO_POINTER(page->facts.id), node);
    return node;
}

static void touch(WpField *field, WpNode *node) {
    field->touched += !node->is_touched;
    node->is_touched = TRUE;
}

void wp_field_read(WpField *field, WpNode *node) {
    if (node->is_read || (field->reader.allowance <= 0 && !node->is_clue))
        return;
    node->is_read = TRUE;
    touch(field, node);
    node->first_tie = field->ties->len;
    wp_ties_append(&field->reader, node->page, node->is_clue ? WP_TIES_ALL : WP_TIES_STRONG, field->ties);
    node->tie_count = field->ties->len - node->first_tie;
    if (node->keyword > 0)
        node->wear = wp_ties_wear(&field->reader, node->page);
}

void wp_field_begin(WpField *field, const WpFlow *flow, gint64 allowance) {
    field->flow = flow;
    field->reader.allowance = allowance;
    field->leader_count = 0;
    field->leaders_bar = 0;
    for (guint i = 0; i < field->nodes->len; i++) {
        WpNode *node = wp_field_node(field, i);
        node->is_explored = node->is_leader = FALSE;
        node->pending = node->ahead = node->traced = 0;
        memset(node->inflow, 0, sizeof node->inflow);
    }
}

void wp_field_rank(WpField *field, WpNode *node) {
    double activation = node->is_leader ? 0 : field->flow->activation(field, node);
    if (activation <= field->leaders_bar)
        return;
    guint place = field->leader_count;
    if (place < WP_LIST_LENGTH) {
        field->leader_count++;
    } else {
        for (guint i = 0; i < WP_LIST_LENGTH; i++) {
            double leading = field->flow->activation(field, field->leaders[i]);
            if (i == 0 || leading < field->leaders_bar) {
                field->leaders_bar = leading;
                place = i;
            }
        }
        if (activation <= field->leaders_bar)
            return;
        field->leaders[place]->is_leader = FALSE;
    }
    field->leaders[place] = node;
    node->is_leader = TRUE;
    field->new_leaders++;
}

static void receive(WpField *field, WpNode *to, const WpNode *from, WpTieKind kind, double gift) {
    touch(field, to);
    to->inflow[kind] += gift;
    to->pending += field->flow->conductance(to) * gift;
    if (gift > to->best_gift) {
        to->best_gift = gift;
        to->via = from->page;
        to->via_kind = kind;
    }
    wp_field_rank(field, to);
    if (G_UNLIKELY(field->trace))
        g_array_append_vals(field->trace->gifts, &(WpGift){from->page, to->page, kind, gift}, 1);
}

void wp_field_pass_on(WpField *field, WpNode *node, double amount, double negligible) {
    wp_field_read(field, node);
    node->is_explored = TRUE;
    wp_field_rank(field, node);
    for (guint i = 0; i < node->tie_count; i++) {
        const WpTie *tie = &g_array_index(field->ties, WpTie, node->first_tie + i);
        double gift = amount * tie->share;
        WpNode *to = find(field, tie->to);
        if (gift < negligible * field->leaders_bar && !(to && to->is_touched))
            continue;
        if (field->flow->carries(node, tie, to, gift))
            receive(field, to ? to : wp_field_add(field, wp_map_page(field->reader.map, tie->to)), node,
                    tie->kind, gift);
    }
}

static void trace(WpField *field, WpTraceStep step) {
    step.touched = field->touched;
    step.gifts = field->trace->gifts;
    field->trace->gifts = g_array_new(FALSE, FALSE, sizeof(WpGift));
    step.levels = g_array_new(FALSE, FALSE, sizeof(WpLevel));
    for (guint i = 0; i < field->nodes->len; i++) {
        WpNode *node = wp_field_node(field, i);
        WpLevel level = {node->page, field->flow->activation(field, node)};
        if (level.activation != node->traced)
            g_array_append_val(step.levels, level);
        node->traced = level.activation;
    }
    g_array_append_val(field->trace->steps, step);
}

void wp_field_trace_start(WpField *field, const WpNode *clue) {
    trace(field, (WpTraceStep){.clue = clue ? clue->page : NULL});
}

void wp_field_trace_step(WpField *field, const WpNode *explored) {
    const WpTraceStep *last = &g_array_index(field->trace->steps, WpTraceStep, field->trace->steps->len - 1);
    trace(field, (WpTraceStep){.clue = last->clue,
                               .explored = explored ? explored->page : NULL,
                               .number = last->number + 1});
}
