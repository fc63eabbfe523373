#include "core/search/activation.h"

#include <math.h>

#include "core/search/activation/from_clues.h"
#include "core/search/activation/from_words.h"

static int oldest_first(const void *left, const void *right) {
    WpPageId a = (*(WpNode *const *)left)->page->facts.id;
    WpPageId b = (*(WpNode *const *)right)->page->facts.id;
    return (a > b) - (a < b);
}

/* Each once, and in one order, so that it does not matter how they were given. */
static GPtrArray *add_clues(WpField *field, const WpQuestion *question) {
    GPtrArray *clues = g_ptr_array_new();
    for (guint i = 0; i < question->clue_count; i++) {
        const WpPage *page = wp_map_resolve(field->reader.map, question->clues[i]);
        WpNode *node = wp_may_show(page, field->reader.audience) ? wp_field_add(field, page) : NULL;
        if (node && !node->is_clue) {
            node->is_clue = TRUE;
            g_ptr_array_add(clues, node);
        }
    }
    g_ptr_array_sort(clues, oldest_first);
    for (guint i = 0; i < clues->len; i++)
        field->nodes->pdata[i] = clues->pdata[i];
    return clues;
}

static void append_below_real_matches(GArray *found, GArray *onward) {
    double weakest = INFINITY;
    double best = 0;
    for (guint i = 0; i < found->len; i++) {
        const WpFound *match = &g_array_index(found, WpFound, i);
        best = MAX(best, match->score);
        if (match->how != WP_FOUND_BY_MEANING)
            weakest = MIN(weakest, match->score);
    }
    for (guint i = 0; i < onward->len; i++)
        g_array_index(onward, WpFound, i).score *= MIN(weakest, best);
    g_array_append_vals(found, onward->data, onward->len);
}

GArray *wp_activate(const WpMap *map, const WpRankSettings *settings, const WpAudience *audience,
                    const WpQuestion *question, guint *touched) {
    GArray *found = g_array_new(FALSE, FALSE, sizeof(WpFound));
    g_auto(WpField) field = {0};
    wp_field_init(&field, map, settings, audience);
    field.trace = question->trace;
    g_autoptr(GPtrArray) clues = add_clues(&field, question);
    if (question->matches && question->matches->len) {
        g_autoptr(GArray) onward = g_array_new(FALSE, FALSE, sizeof(WpFound));
        wp_flow_from_words(&field, question->method, question->matches, found, onward);
        if (clues->len) {
            wp_flow_from_clues(&field, question->method, clues);
            wp_raise_nearest(&field, found);
        }
        append_below_real_matches(found, onward);
    } else if (!question->matches && clues->len) {
        wp_flow_from_clues(&field, question->method, clues);
        wp_append_nearest(&field, clues, found);
    }
    g_array_sort(found, wp_found_best_first);
    *touched = field.touched;
    return found;
}
