#include "store/text/look_up.h"

#include <string.h>

#include "store/text/scan.h"
#include "store/text/spelling.h"
#include "store/text/vocabulary.h"

/* Even unasked, a last word that few pages have stands for longer ones, once it has this many letters. */
#define TELLING_PREFIX 4
#define FEW_PAGES 10

static gboolean wants_longer_words(const WpLookUp *look_up, const WpTerm *term, const char *query) {
    gboolean is_rare = term->pages < MAX(FEW_PAGES, look_up->sight->pages / 100);
    gboolean is_last = term->end_byte == strlen(query);
    return term->is_open || (term->pages == 0 && term->kind == WP_TERM_WORD) ||
           (is_rare && is_last && g_utf8_strlen(term->text, -1) >= TELLING_PREFIX);
}

static void add_variants(const WpLookUp *look_up, WpTerms *terms, guint index, const char *query) {
    const WpTerm *term = &terms->items[index];
    g_autofree char *typed = wp_spelling_of(query + term->first_byte, term->end_byte - term->first_byte);
    g_autoptr(GPtrArray) variants =
        wp_vocabulary_variants(look_up->store, look_up->stemmer, typed, term->text, look_up->sight);
    for (guint i = 0; i < variants->len; i++)
        wp_terms_add_variant(terms, index, variants->pdata[i]);
}

static WpTerms *terms_of(const WpLookUp *look_up, const char *query) {
    WpTerms *terms = wp_terms_parse(query, look_up->is_typing);
    for (guint i = 0; i < terms->count && terms->items[i].kind != WP_TERM_WHOLE; i++) {
        const WpTerm *term = &terms->items[i];
        if (term->kind == WP_TERM_WORD && !term->is_exact)
            add_variants(look_up, terms, i, query);
        wp_count_term(look_up->store, terms, i, look_up->sight);
        if (!term->is_exact && wants_longer_words(look_up, term, query) && wp_terms_add_prefix(terms, i))
            wp_count_term(look_up->store, terms, i, look_up->sight);
    }
    return terms;
}

static const char *name_missing(const WpTerms *terms, const char *query, GStringChunk *memory) {
    g_autoptr(GString) missing = g_string_new("");
    for (const WpTerm *term = terms->items; term < terms->items + terms->count; term++)
        if (term->pages == 0 && (term->kind == WP_TERM_WORD || term->kind == WP_TERM_QUOTED))
            g_string_append_printf(missing, "%s%.*s", missing->len ? ", " : "",
                                   (int)(term->end_byte - term->first_byte), query + term->first_byte);
    return missing->len ? g_string_chunk_insert(memory, missing->str) : NULL;
}

WpTerms *wp_look_up(const WpLookUp *look_up, const char *query, WpResults *results) {
    WpTerms *terms = terms_of(look_up, query);
    g_autofree char *meant =
        look_up->is_literal ? NULL : wp_correct_query(look_up->store, query, terms, look_up->sight);
    if (meant) {
        query = results->corrected = g_string_chunk_insert(results->text, meant);
        wp_terms_free(terms);
        terms = terms_of(look_up, query);
    }
    results->missing = name_missing(terms, query, results->text);
    return terms;
}
