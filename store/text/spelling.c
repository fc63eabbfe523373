#include "store/text/spelling.h"

#include <string.h>

#include "store/text/scan.h"
#include "store/text/vocabulary.h"

#define SHORTEST_CORRECTED 3
#define SHORTEST_WITH_TWO_SLIPS 8
#define MOST_CORRECTED 4
#define ENOUGH_PAGES 30

typedef struct {
    WpStore *store;
    const WpVisiblePages *sight;
    const WpTerms *terms;
    const char *meant[WP_MOST_TERMS]; /* NULL where the term stays */
    GStringChunk *text;
} Speller;

static guint pages_with(const Speller *speller, const char *phrase, guint most) {
    return wp_count_pages(speller->store, speller->sight, (const char *[]){phrase, NULL}, most);
}

static gboolean lies_within(const WpTerm *part, const WpTerm *whole) {
    return part->first_byte >= whole->first_byte && part->end_byte <= whole->end_byte;
}

/* How well a word fits among the query's others: beside its neighbours, on the same pages, or at all. */
static guint fit_of(const Speller *speller, const WpTerm *term, const char *word) {
    guint alone = pages_with(speller, word, ENOUGH_PAGES);
    gboolean is_as_long = g_utf8_strlen(word, -1) == g_utf8_strlen(term->text, -1);
    gboolean is_short = g_utf8_strlen(term->text, -1) == SHORTEST_CORRECTED;
    if (alone == 0 || (is_short && !is_as_long))
        return 0;
    const char *company[WP_QUERY_WORDS + 2] = {word};
    guint count = 1;
    guint sides = 0;
    for (guint i = 0; i < speller->terms->word_count; i++) {
        const WpTerm *other = &speller->terms->items[i];
        if (lies_within(other, term) || other->pages == 0)
            continue;
        company[count++] = other->text;
        gboolean is_before = i + 1 < speller->terms->word_count && lies_within(other + 1, term);
        if (is_before || (i > 0 && lies_within(other - 1, term))) {
            g_autofree char *pair =
                g_strjoin(" ", is_before ? other->text : word, is_before ? word : other->text, NULL);
            sides += pages_with(speller, g_strdelimit(pair, "_", ' '), 1);
        }
    }
    guint together = count > 1 ? wp_count_pages(speller->store, speller->sight, company, ENOUGH_PAGES) : 0;
    if (is_short && count > 1 && sides == 0) /* any short word is a slip away from another */
        return 0;
    return ((sides * 2 + (together > 0)) * 2 + is_as_long) * (2 * ENOUGH_PAGES + 1) + together + alone;
}

static const char *best_near(const Speller *speller, const WpTerm *term, guint distance) {
    g_autoptr(GPtrArray) near = wp_vocabulary_near(speller->store, term->text, distance);
    const char *best = NULL;
    guint best_fit = 0;
    for (guint i = 0; i < near->len; i++) {
        guint fit = fit_of(speller, term, near->pdata[i]);
        best = fit > best_fit ? near->pdata[i] : best;
        best_fit = MAX(fit, best_fit);
    }
    g_autofree char *spelling = best ? wp_vocabulary_spelling(speller->store, best) : NULL;
    return best ? g_string_chunk_insert(speller->text, spelling) : NULL;
}

/* Two words that pages write as one, such as "sour dough". */
static char *join_words(const Speller *speller, const char *query) {
    for (const WpTerm *term = speller->terms->items;
         term + 1 < speller->terms->items + speller->terms->word_count; term++) {
        g_autofree char *joined = g_strconcat(term->text, term[1].text, NULL);
        if (term->kind == WP_TERM_WORD && term[1].kind == WP_TERM_WORD &&
            (term->pages == 0 || term[1].pages == 0) && pages_with(speller, joined, 1))
            return g_strdup_printf("%.*s%s", (int)term->end_byte, query, query + term[1].first_byte);
    }
    return NULL;
}

/* A number is never a slip for another. Nor is a name whose words stand together somewhere. */
static gboolean may_be_mistyped(const Speller *speller, guint index) {
    const WpTerm *term = &speller->terms->items[index];
    if (term->pages > 0 || g_utf8_strlen(term->text, -1) < SHORTEST_CORRECTED ||
        !term->text[strspn(term->text, G_CSET_DIGITS "_")])
        return FALSE;
    g_autofree char *apart = g_strdelimit(g_strdup(term->text), "_", ' ');
    return term->kind == WP_TERM_WORD || (term->kind == WP_TERM_NAME && pages_with(speller, apart, 1) == 0);
}

static gboolean is_in_corrected_name(const Speller *speller, const WpTerm *word) {
    for (guint i = speller->terms->word_count; i < speller->terms->count; i++)
        if (speller->meant[i] && lies_within(word, &speller->terms->items[i]))
            return TRUE;
    return FALSE;
}

/* Folding joins a name's parts by _, where the reader may have typed . or -. */
static void append_meant(GString *out, const char *meant, const char *typed, const char *typed_end) {
    for (; *meant; meant++) {
        if (*meant != '_') {
            g_string_append_c(out, *meant);
            continue;
        }
        typed += strcspn(typed, "_.-:");
        gsize length = typed < typed_end ? strspn(typed, "_.-:") : 0;
        g_string_append_len(out, length ? typed : "-", (gssize)MAX(length, 1));
        typed += length;
    }
}

static char *rewrite(const Speller *speller, const char *query) {
    GString *out = g_string_new("");
    for (gsize at = 0; query[at];) {
        guint i = 0;
        while (i < speller->terms->count && !(speller->meant[i] && speller->terms->items[i].first_byte == at))
            i++;
        if (i == speller->terms->count) {
            g_string_append_c(out, query[at++]);
            continue;
        }
        append_meant(out, speller->meant[i], query + at, query + speller->terms->items[i].end_byte);
        at = speller->terms->items[i].end_byte;
    }
    return g_string_free(out, FALSE);
}

char *wp_correct_query(WpStore *store, const char *query, const WpTerms *terms, const WpVisiblePages *sight) {
    g_autoptr(GStringChunk) text = g_string_chunk_new(256);
    Speller speller = {.store = store, .sight = sight, .terms = terms, .text = text};
    char *joined = join_words(&speller, query);
    if (joined)
        return joined;
    gboolean is_changed = FALSE;
    guint tried = 0;
    /* Names come last among the terms and first here, since a whole name says more than its parts. */
    for (guint i = speller.terms->count; i-- > 0 && tried < MOST_CORRECTED;) {
        const WpTerm *term = &speller.terms->items[i];
        if (is_in_corrected_name(&speller, term) || !may_be_mistyped(&speller, i))
            continue;
        tried++;
        speller.meant[i] = best_near(&speller, term, 1);
        if (!speller.meant[i] && term->kind == WP_TERM_WORD &&
            g_utf8_strlen(term->text, -1) >= SHORTEST_WITH_TWO_SLIPS)
            speller.meant[i] = best_near(&speller, term, 2);
        is_changed |= speller.meant[i] != NULL;
    }
    return is_changed ? rewrite(&speller, query) : NULL;
}
