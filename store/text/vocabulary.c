#include "store/text/vocabulary.h"

#include <string.h>

#include "core/words.h"
#include "store/text/scan.h"

#define SHORTEST_STEMMED 3

static void add_variant(GPtrArray *variants, const char *other, const char *word) {
    if (!g_str_equal(other, word) && !g_ptr_array_find_with_equal_func(variants, other, g_str_equal, NULL))
        g_ptr_array_add(variants, g_strdup(other));
}

static void add_with_stem(WpStore *store, WpStemmer *stemmer, const char *stem, const char *word,
                          GPtrArray *variants) {
    gboolean is_own_stem = g_str_equal(wp_stem(stemmer, stem), stem);
    WpRows *rows = wp_sql(store,
                          "SELECT word, 1 FROM stem WHERE stem = ?1"
                          " UNION ALL SELECT text, 2 FROM word WHERE text = ?1 AND ?2 != 0 ORDER BY 2, 1",
                          wp_sql_text(stem), wp_sql_int(is_own_stem));
    while (wp_sql_row(store, rows))
        add_variant(variants, wp_sql_get_text(rows, 0), word);
}

GPtrArray *wp_vocabulary_variants(WpStore *store, WpStemmer *stemmer, const char *spelling, const char *word,
                                  const WpVisiblePages *sight) {
    GPtrArray *variants = g_ptr_array_new_with_free_func(g_free);
    if (g_utf8_strlen(word, -1) < SHORTEST_STEMMED)
        return variants;
    g_autofree char *stem = g_strdup(wp_stem(stemmer, spelling));
    add_with_stem(store, stemmer, stem, word, variants);
    WpRows *others = wp_sql(store, "SELECT stem FROM stem WHERE word = ?1 AND stem != ?2 ORDER BY stem",
                            wp_sql_text(word), wp_sql_text(stem));
    /* Typed without its accents, a word still has the stems of the way that pages write it. */
    while (wp_sql_row(store, others) && wp_count_pages(store, sight, (const char *[]){word, NULL}, 1) > 0)
        add_with_stem(store, stemmer, wp_sql_get_text(others, 0), word, variants);
    return variants;
}

char *wp_vocabulary_spelling(WpStore *store, const char *word) {
    WpRows *row = wp_sql(
        store,
        "SELECT coalesce(spelling, word) FROM stem WHERE word = ?1 ORDER BY spelling NULLS FIRST LIMIT 1",
        wp_sql_text(word));
    return wp_sql_row(store, row) ? wp_sql_copy_text(row, 0) : g_strdup(word);
}

/* One slip leaves one half of a word as it was; the middle letter belongs to neither, as it may be swapped.
 */
GPtrArray *wp_vocabulary_near(WpStore *store, const char *word, guint distance) {
    glong length = g_utf8_strlen(word, -1);
    g_autofree char *beginning = g_utf8_substring(word, 0, length / 2);
    g_autofree char *ending = g_utf8_strreverse(g_utf8_offset_to_pointer(word, length / 2 + 1), -1);
    WpRows *rows =
        wp_sql(store,
               "SELECT text FROM word WHERE text >= ?1 AND text < ?1 || ?5 AND abs(length(text) - ?3) <= ?4"
               " UNION SELECT text FROM word WHERE backwards >= ?2 AND backwards < ?2 || ?5"
               " AND abs(length(text) - ?3) <= ?4 ORDER BY text",
               wp_sql_text(beginning), wp_sql_text(ending), wp_sql_int(length), wp_sql_int(distance),
               wp_sql_text(WP_LAST_CHARACTER));
    GPtrArray *near = g_ptr_array_new_with_free_func(g_free);
    while (wp_sql_row(store, rows))
        if (wp_edit_distance(word, wp_sql_get_text(rows, 0)) == distance)
            g_ptr_array_add(near, wp_sql_copy_text(rows, 0));
    return near;
}
