#include "store/text/scan.h"

#include "store/text/fts5.h"
#include "store/text/postings.h"

#define SAMPLE_PAGES 256

static void take_row(gint64 row, const WpHits hits[WP_FIELD_COUNT], void *data) {
    WpMatches *matches = data;
    if (!wp_row_is_link(row)) {
        wp_matches_add_page(matches, (WpPageId)row, hits);
        return;
    }
    float weights[WP_MOST_TERMS] = {0};
    for (guint i = 0; i < hits->count; i++) {
        const WpForm *form = &g_array_index(matches->terms->forms, WpForm, hits->items[i].form);
        if (weights[form->term] == 0)
            weights[form->term] = form->weight;
    }
    wp_matches_add_link(matches, (WpPageId)row, weights);
}

static GArray *phrases_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(WpPhrase));
}

static void add_forms(GArray *phrases, const WpTerms *terms, WpTermSet wanted, guint group) {
    for (guint i = 0; i < MIN(terms->forms->len, G_MAXUINT16); i++) {
        const WpForm *form = &g_array_index(terms->forms, WpForm, i);
        const WpPhrase phrase = {form->text, form->is_prefix, (guint16)i, group};
        if (wanted >> form->term & 1)
            g_array_append_val(phrases, phrase);
    }
}

static void sift(WpStore *store, WpMatches *matches, WpSieve sieve) {
    const WpTerms *terms = matches->terms;
    WpTermSet known = 0;
    for (guint term = 0; term < MIN(terms->count, WP_MOST_TERMS); term++)
        known |= (WpTermSet)(terms->items[term].pages > 0 || terms->items[term].kind == WP_TERM_WHOLE)
                 << term;
    if (!(known & sieve.any))
        return;
    g_autoptr(GArray) phrases = phrases_new();
    guint groups = 0;
    add_forms(phrases, terms, known & sieve.any, groups++);
    for (guint term = 0; term < terms->word_count; term++)
        if (sieve.all >> term & 1)
            add_forms(phrases, terms, 1U << term, groups++);
    add_forms(phrases, terms, known & ~sieve.any & ~sieve.all, WP_OPTIONAL);
    const WpSought sought = {phrases, matches->visible};
    if (wp_sql_is_postgresql(store))
        wp_postings_find(store, &sought, take_row, matches);
    else
        wp_fts5_find(store, &sought, take_row, matches);
}

WpMatches *wp_scan_index(WpStore *store, const WpTerms *terms, const WpVisiblePages *sight) {
    WpMatches *matches = wp_matches_new(terms, sight);
    WpSieve sieve = wp_sieve_for(terms, sight->pages);
    sift(store, matches, sieve);
    if (sieve.all && matches->items->len == 0) /* common words that never meet */
        sift(store, matches, (WpSieve){.any = sieve.any | sieve.all});
    return matches;
}

static guint count_found(WpStore *store, const WpSought *sought, guint most, gint64 *last) {
    return wp_sql_is_postgresql(store) ? wp_postings_count(store, sought, most, last)
                                       : wp_fts5_count(store, sought, most, last);
}

void wp_count_term(WpStore *store, WpTerms *terms, guint term, const WpVisiblePages *sight) {
    g_autoptr(GArray) phrases = phrases_new();
    add_forms(phrases, terms, 1U << term, 0);
    gint64 last = 0;
    guint64 count = count_found(store, &(WpSought){phrases, sight}, SAMPLE_PAGES, &last);
    guint passed = 0;
    for (gint64 page = 0; count == SAMPLE_PAGES && page <= last; page++)
        passed += sight->is_visible[page];
    terms->items[term].pages = (guint)(passed ? count * sight->pages / passed : count);
}

guint wp_count_pages(WpStore *store, const WpVisiblePages *sight, const char *const *texts, guint most) {
    g_autoptr(GArray) phrases = phrases_new();
    for (guint i = 0; texts[i]; i++)
        g_array_append_vals(phrases, &(WpPhrase){.text = texts[i], .group = i}, 1);
    gint64 last = 0;
    return count_found(store, &(WpSought){phrases, sight}, most, &last);
}
