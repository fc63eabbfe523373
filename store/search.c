#include "store/search.h"

#include <string.h>

gboolean wp_search(WpStore *store, const WpMapLender *lender, const WpRankSettings *settings,
                   const WpQuery *query, WpResults *results, GError **error) {
    gboolean has_words = query->words[strspn(query->words, " \t\r\n")] != '\0';
    g_autoptr(GArray) matches = has_words ? wp_store_match(store, query->words, error) : NULL;
    if (has_words && !matches)
        return FALSE;

    WpQuestion question = {.method = query->method};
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
    g_autoptr(GArray) scores = matches ? wp_keyword_scores(map, &audience, matches) : NULL;
    question.matches = scores;
    *results = (WpResults){.text = g_string_chunk_new(2048)};
    g_autoptr(GArray) found = query->method == WP_SEARCH_KEYWORD && scores
                                  ? g_array_ref(scores)
                                  : wp_activate(map, settings, &audience, &question, &results->touched);
    results->total = MIN(found->len, WP_MOST_RESULTS);
    results->has_more = found->len > WP_MOST_RESULTS;
    for (guint i = query->first; i < results->total && results->count < WP_LIST_LENGTH; i++) {
        const WpFound *item = &g_array_index(found, WpFound, i);
        g_autoptr(GString) url = g_string_new("");
        wp_map_append_url(map, item->page, query->origin, url);
        const char *kept = g_string_chunk_insert(results->text, url->str);
        results->items[results->count++] =
            (WpResult){.page = item->page->facts.id,
                       .score = item->score,
                       .url = kept,
                       .title.text = g_string_chunk_insert(results->text, wp_page_label(item->page)),
                       .snippet.text = "",
                       .section = "",
                       .section_url = kept,
                       .why = ""};
    }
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
