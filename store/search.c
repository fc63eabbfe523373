#include "store/search.h"

#include <string.h>

gboolean wp_search(WpStore *store, const WpMapLender *lender, const WpRankSettings *settings,
                   const WpQuery *query, WpListing *results, GError **error) {
    gboolean has_words = query->words[strspn(query->words, " \t\r\n")] != '\0';
    g_autoptr(GArray) matches = has_words ? wp_store_match(store, query->words, error) : NULL;
    if (has_words && !matches)
        return FALSE;

    WpQuestion question = {.method = query->method, .matches = matches};
    const WpMap *map = lender->borrow(lender->data);
    for (guint i = 0; i < query->clue_count; i++) {
        const WpPage *clue = wp_map_find(map, &query->clues[i]);
        if (clue)
            question.clues[question.clue_count++] = clue->facts.id;
    }
    WpAudience audience = query->audience;
    if (query->scope_path || query->clue_count)
        audience.scope =
            wp_scope_of(map->rules, query->scope_path ? query->scope_path : query->clues[0].path);
    WpLeaders leaders;
    wp_search_rank(&leaders, map, settings, &audience, &question);
    wp_listing_init(results, map, &leaders, query->origin);
    if (lender->give_back)
        lender->give_back(lender->data);
    return wp_store_add_snippets(store, query->words, results, error);
}

void wp_query_clear(WpQuery *query) {
    for (guint i = 0; i < query->clue_count; i++)
        wp_url_clear(&query->clues[i]);
    query->clue_count = 0;
    g_clear_pointer(&query->scope_path, g_free);
}
