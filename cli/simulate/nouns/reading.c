#include "cli/simulate/nouns/reading.h"

#include "core/error.h"
#include "ingest/import/readers/table.h"

enum {
    FROM,
    TO,
    STRENGTH
};

static const WpColumns COLUMNS = {{"from", "to", "strength"}, 3};

/* No strength reaches a thousand, so a comma can only be a decimal mark. */
static gboolean read_strength(const char *cell, double *strength) {
    g_autofree char *text = g_strdelimit(g_strdup(cell), ",", '.');
    char *end;
    *strength = g_ascii_strtod(text, &end);
    if (end == text)
        return FALSE;
    if (*g_strchug(end) == '%') {
        *strength /= 100;
        end++;
    }
    return !*end && *strength >= 0 && *strength <= 1;
}

static gboolean add_row(WpAssociations *nouns, const WpRow *row, GError **error) {
    double strength;
    if (!row->is_readable)
        return wp_fail(error, "a row needs two nouns and a strength, as in river,boat,0.3");
    if (g_utf8_strlen(row->cells[FROM], -1) > WP_LONGEST_NOUN ||
        g_utf8_strlen(row->cells[TO], -1) > WP_LONGEST_NOUN)
        return wp_fail(error, "a noun may have at most %d characters; shorten it", WP_LONGEST_NOUN);
    if (!read_strength(row->cells[STRENGTH], &strength))
        return wp_fail(error, "the strength \"%s\" is no number from 0 to 1; divide counts by their total",
                       row->cells[STRENGTH]);
    guint from = wp_associations_add_noun(nouns, row->cells[FROM]);
    guint to = wp_associations_add_noun(nouns, row->cells[TO]);
    if (wp_associations_count(nouns) > WP_MOST_NOUNS)
        return wp_fail(error, "there are more than %d nouns; keep the commonest", WP_MOST_NOUNS);
    return wp_associations_set(nouns, from, to, strength) ||
           wp_fail(error, "\"%s\" to \"%s\" has another strength on an earlier line; keep one of them",
                   row->cells[FROM], row->cells[TO]);
}

static gboolean has_any_strength(const WpAssociations *nouns) {
    for (guint noun = 0; noun < wp_associations_count(nouns); noun++)
        if (wp_associations_of(nouns, noun)->len)
            return TRUE;
    return FALSE;
}

static gboolean read_rows(WpAssociations *nouns, WpInput *input, const char *name, GError **error) {
    g_auto(GStrv) first_lines = wp_input_peek(input);
    g_autoptr(WpTableReader) table = wp_table_reader_new(&COLUMNS, first_lines);
    if (!table)
        return wp_input_succeeded(input, error) &&
               wp_fail(error, "%s has no header that names its columns; begin it with from,to,strength",
                       name);
    WpRow row;
    for (guint rows = 1; wp_table_reader_next(table, input, &row); rows++) {
        if (rows > WP_MOST_ASSOCIATIONS)
            return wp_fail(error, "%s has more than %d rows; keep the strongest", name, WP_MOST_ASSOCIATIONS);
        if (!add_row(nouns, &row, error)) {
            g_prefix_error(error, "%s:%" G_GUINT64_FORMAT ": ", name, row.line);
            return FALSE;
        }
    }
    return wp_input_succeeded(input, error) &&
           (has_any_strength(nouns) ||
            wp_fail(error, "%s relates no two nouns by a strength above 0; add rows such as river,boat,0.3",
                    name));
}

WpAssociations *wp_associations_read(const char *file, GError **error) {
    g_autoptr(WpInput) input = wp_input_open(file, error);
    g_autoptr(WpAssociations) nouns = wp_associations_new();
    if (!input || !read_rows(nouns, input, g_str_equal(file, "-") ? "standard input" : file, error))
        return NULL;
    wp_associations_finish(nouns);
    return g_steal_pointer(&nouns);
}

static gboolean add_clue(const WpAssociations *nouns, const char *word, WpNounClues *clues,
                         GPtrArray *missing, GError **error) {
    guint noun;
    if (!wp_associations_find(nouns, word, &noun)) {
        if (missing)
            g_ptr_array_add(missing, g_strdup(word));
        return missing || wp_refuse(error, "\"%s\" is not among the nouns; take another", word);
    }
    if (clues->count == WP_QUERY_CLUES)
        return wp_refuse(error, "a search takes at most %d clue words; leave some out", WP_QUERY_CLUES);
    clues->nouns[clues->count++] = noun;
    return TRUE;
}

gboolean wp_noun_clues_read(const WpAssociations *nouns, const char *text, WpNounClues *clues,
                            GPtrArray *missing, GError **error) {
    *clues = (WpNounClues){0};
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    for (char **part = parts; *part; part++) {
        guint noun;
        gboolean is_one_noun = wp_associations_find(nouns, g_strstrip(*part), &noun);
        g_auto(GStrv) words = g_strsplit(*part, " ", is_one_noun ? 1 : -1);
        for (char **word = words; *word; word++)
            if (**word && !add_clue(nouns, *word, clues, missing, error))
                return FALSE;
    }
    return clues->count || missing || wp_refuse(error, "name one noun or more, with commas between them");
}
