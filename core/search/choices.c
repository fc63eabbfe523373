#include "core/search/choices.h"

/* A page with all the choices gains twice the best score, and with three of them half of that. */
#define CHOICE_GAIN 2.0
#define FEW_CHOICES 3.0

void wp_raise_chosen(GArray *found, const WpMap *map, const GArray *choices, guint min_visitors) {
    if (found->len == 0 || choices->len == 0)
        return;
    g_autofree double *weights = g_new0(double, found->len);
    double total = FEW_CHOICES;
    for (guint i = 0; i < choices->len; i++) {
        const WpChoice *choice = &g_array_index(choices, WpChoice, i);
        const WpPage *page = choice->visitors >= min_visitors ? wp_map_resolve(map, choice->page) : NULL;
        for (guint place = 0; page && place < found->len; place++)
            if (g_array_index(found, WpFound, place).page == page) {
                weights[place] += choice->weight;
                total += choice->weight;
            }
    }
    double best = g_array_index(found, WpFound, 0).score;
    for (guint place = 0; place < found->len; place++)
        g_array_index(found, WpFound, place).score += best * CHOICE_GAIN * weights[place] / total;
    g_array_sort(found, wp_found_best_first);
}
