#include "core/search/activation/from_clues.h"

#include <math.h>

/* A page's nearness is what each clue gives it, times the other clues' agreement. docs/activation.md has the
 * formula, and how the constants were chosen. */
#define CLUE_DECAY 0.5
#define BY_AHEAD 8.0
/* A clue that misses a page still agrees this much. Clicks gather on a few links and leave the rest little,
 * so the floor rises with the share of the clue's activation that they carry. */
#define WRITTEN_FLOOR 0.002
#define LEARNED_FLOOR 0.08
/* A clue that the others lead to is further along the reader's way, and has more say. */
#define LEAST_SAY 0.0001
/* Beyond the clues' neighbours, a smaller gift brings no page into the field. */
#define FAINTEST_GIFT 0.0005
/* For a page one click from a clue, and for each clue that the page links to. */
#define BESIDE_GAIN 2.0
#define CITING_GAIN 0.25
/* A much-visited page is near everything, so its nearness says less. */
#define POPULARITY_POWER 0.6
#define FEW_ARRIVALS 3.0
/* With words, the match nearest to the clues gains this share of its score. */
#define CLUE_GAIN 2.0

#define MOST_FOUND 120
#define CLUES_ALLOWANCE 80000
#define FOUND_ALLOWANCE 100000

static gboolean carries(G_GNUC_UNUSED const WpNode *from, G_GNUC_UNUSED const WpTie *tie, const WpNode *to,
                        double gift) {
    return to || gift >= FAINTEST_GIFT;
}

static double conductance(G_GNUC_UNUSED const WpNode *node) {
    return CLUE_DECAY;
}

static double activation(G_GNUC_UNUSED const WpField *field, const WpNode *node) {
    return wp_node_inflow(node);
}

static WpNode *clue_at(const GPtrArray *clues, guint index) {
    return clues->pdata[index];
}

static WpNode *target_of(WpField *field, const WpTie *tie) {
    return wp_field_add(field, wp_map_page(field->reader.map, tie->to));
}

/* Brings the clue's neighbours into the field, and returns its floor. */
static double add_neighbours(WpField *field, WpNode *clue) {
    wp_field_read(field, clue);
    double learned = 0;
    for (guint i = 0; i < clue->tie_count; i++) {
        const WpTie *tie = &g_array_index(field->ties, WpTie, clue->first_tie + i);
        target_of(field, tie);
        learned += tie->kind == WP_TIE_WRITTEN ? 0 : tie->share;
    }
    return WRITTEN_FLOOR + LEARNED_FLOOR * learned;
}

/* Marks the pages one click from a clue, and finds each clue's say. */
static void read_direct_ties(WpField *field, const GPtrArray *clues, double *says) {
    g_autoptr(GArray) ties = g_array_new(FALSE, FALSE, sizeof(WpTie));
    for (guint i = 0; i < clues->len; i++)
        wp_ties_append(&field->reader, clue_at(clues, i)->page, WP_TIES_DIRECT, ties);
    for (guint i = 0; i < ties->len; i++)
        target_of(field, &g_array_index(ties, WpTie, i))->is_beside_clue = TRUE;
    double total = 0;
    for (guint i = 0; i < clues->len; i++) {
        double led_to = LEAST_SAY;
        for (guint j = 0; j < ties->len; j++)
            if (g_array_index(ties, WpTie, j).to == clue_at(clues, i)->page->facts.id)
                led_to += g_array_index(ties, WpTie, j).share;
        says[i] = sqrt(led_to);
        total += says[i];
    }
    for (guint i = 0; i < clues->len; i++)
        says[i] /= total;
}

static void look_ahead(WpField *field, const WpNode *clue) {
    g_autoptr(GArray) ties = g_array_new(FALSE, FALSE, sizeof(WpTie));
    wp_ties_append(&field->reader, clue->page, WP_TIES_AHEAD, ties);
    for (guint i = 0; i < ties->len; i++)
        target_of(field, &g_array_index(ties, WpTie, i))->ahead = g_array_index(ties, WpTie, i).share;
}

void wp_flow_from_clues(WpField *field, WpSearchMethod method, const GPtrArray *clues) {
    static const WpFlow flow = {
        carries, conductance, activation, .most_neighbours = 16, .negligible = 0.03, .patience = 2};
    double floors[WP_QUERY_CLUES];
    double says[WP_QUERY_CLUES];
    for (guint i = 0; i < clues->len; i++)
        floors[i] = add_neighbours(field, clue_at(clues, i));
    read_direct_ties(field, clues, says);
    for (guint i = 0; i < clues->len; i++) {
        wp_field_begin(field, &flow, CLUES_ALLOWANCE / clues->len);
        clue_at(clues, i)->pending = 1;
        wp_flow(field, method, clue_at(clues, i));
        look_ahead(field, clue_at(clues, i));
        for (guint j = 0; j < field->nodes->len; j++) {
            WpNode *node = wp_field_node(field, j);
            double agreement = sqrt(1 + (wp_node_inflow(node) + BY_AHEAD * node->ahead) / floors[i]);
            node->agreement *= agreement;
            node->draw += says[i] * wp_node_inflow(node) / agreement; /* no clue agrees with itself */
        }
    }
}

static double nearness(const WpNode *node) {
    return node->draw * node->agreement * (1 + BESIDE_GAIN * node->is_beside_clue);
}

/* Takes in what only a page's own links can tell. The last pages go if there is no allowance left for them.
 */
static void weigh_found(WpField *field, const GPtrArray *clues, GArray *found) {
    WpPageId ids[WP_QUERY_CLUES];
    for (guint i = 0; i < clues->len; i++)
        ids[i] = clue_at(clues, i)->page->facts.id;
    field->reader.allowance = FOUND_ALLOWANCE;
    guint count = 0;
    for (; count < MIN(found->len, MOST_FOUND); count++) {
        if (field->reader.allowance <= 0 && count >= WP_LIST_LENGTH)
            break;
        WpFound *item = &g_array_index(found, WpFound, count);
        item->score *= 1 + CITING_GAIN * wp_ties_count_cited(&field->reader, item->page, ids, clues->len);
        item->score /= pow(1 + wp_ties_wear(&field->reader, item->page) / FEW_ARRIVALS, POPULARITY_POWER);
    }
    g_array_set_size(found, count);
}

void wp_append_nearest(WpField *field, const GPtrArray *clues, GArray *found) {
    for (guint i = 0; i < field->nodes->len; i++) {
        const WpNode *node = wp_field_node(field, i);
        WpFinding how = node->via_kind == WP_TIE_WRITTEN ? WP_FOUND_BY_WRITTEN_LINK : WP_FOUND_BY_READERS;
        WpFound page = {node->page, nearness(node), how, node->via};
        if (page.score > 0 && !node->is_clue)
            g_array_append_val(found, page);
    }
    g_array_sort(found, wp_found_best_first);
    weigh_found(field, clues, found);
}

void wp_raise_nearest(WpField *field, GArray *found) {
    double nearest = WRITTEN_FLOOR;
    for (guint i = 0; i < found->len; i++) {
        double its = nearness(wp_field_add(field, g_array_index(found, WpFound, i).page));
        nearest = MAX(nearest, its);
    }
    for (guint i = 0; i < found->len; i++) {
        WpFound *item = &g_array_index(found, WpFound, i);
        item->score *= 1 + CLUE_GAIN * sqrt(nearness(wp_field_add(field, item->page)) / nearest);
    }
}
