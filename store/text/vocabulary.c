#include "store/text/vocabulary.h"

#include <string.h>

#include "core/text/distance.h"

#define SHORTEST_ROOT 3
#define LONGEST_ENDING 8

/* What the word and its stem begin with, less a letter that Snowball swaps, as in query and queries. */
static char *root_of(const char *word, const char *stem) {
    gsize length = 0;
    while (word[length] && word[length] == stem[length])
        length++;
    if (length > SHORTEST_ROOT && !stem[length] && strchr("iey", stem[length - 1]))
        length--;
    const char *end = NULL;
    g_utf8_validate_len(word, length, &end);
    return g_strndup(word, (gsize)(end - word));
}

GPtrArray *wp_vocabulary_variants(WpStore *store, WpStemmer *stemmer, const char *word) {
    GPtrArray *variants = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *stem = g_strdup(wp_stem(stemmer, word));
    g_autofree char *root = root_of(word, stem);
    if (!stemmer || g_utf8_strlen(word, -1) < SHORTEST_ROOT || strlen(root) < 2)
        return variants;
    sqlite3_stmt *rows = wp_sql(store,
                                "SELECT text FROM word WHERE text >= ?1 AND text < ?1 || char(0x10FFFF)"
                                " AND length(text) <= length(?1) + ?2 AND NOT instr(text, '_')",
                                wp_sql_text(root), wp_sql_int(LONGEST_ENDING));
    while (wp_sql_row(store, rows)) {
        const char *other = (const char *)sqlite3_column_text(rows, 0);
        if (!g_str_equal(other, word) && g_str_equal(wp_stem(stemmer, other), stem))
            g_ptr_array_add(variants, g_strdup(other));
    }
    return variants;
}

/* One slip leaves one half of a word as it was; the middle letter belongs to neither, as it may be swapped.
 */
GPtrArray *wp_vocabulary_near(WpStore *store, const char *word, guint distance) {
    glong length = g_utf8_strlen(word, -1);
    g_autofree char *beginning = g_utf8_substring(word, 0, length / 2);
    g_autofree char *ending = g_utf8_strreverse(g_utf8_offset_to_pointer(word, length / 2 + 1), -1);
    sqlite3_stmt *rows =
        wp_sql(store,
               "SELECT text FROM word WHERE text >= ?1 AND text < ?1 || char(0x10FFFF) AND abs(length(text) "
               "- ?3) <= ?4"
               " UNION SELECT text FROM word WHERE backwards >= ?2 AND backwards < ?2 || char(0x10FFFF)"
               " AND abs(length(text) - ?3) <= ?4",
               wp_sql_text(beginning), wp_sql_text(ending), wp_sql_int(length), wp_sql_int(distance));
    GPtrArray *near = g_ptr_array_new_with_free_func(g_free);
    while (wp_sql_row(store, rows))
        if (wp_edit_distance(word, (const char *)sqlite3_column_text(rows, 0)) == distance)
            g_ptr_array_add(near, wp_sql_copy_text(rows, 0));
    return near;
}
