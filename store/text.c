#include "store/text.h"

#include <string.h>

#include "store/sql.h"

#define PASSAGE_WORDS 28

/* FTS5 gives a function's instances of each phrase in the row, which SQL alone cannot reach. */
static void count_hits(const Fts5ExtensionApi *api, Fts5Context *row, sqlite3_context *result,
                       G_GNUC_UNUSED int count, G_GNUC_UNUSED sqlite3_value **arguments) {
    WpMatch match = {.page = (WpPageId)api->xRowid(row)};
    int length = 0;
    int code = api->xColumnSize(row, -1, &length);
    match.length = (guint32)length;
    for (int word = 0; code == SQLITE_OK && word < MIN(api->xPhraseCount(row), WP_QUERY_WORDS); word++) {
        Fts5PhraseIter hits;
        int field = -1;
        int offset = 0;
        code = api->xPhraseFirst(row, word, &hits, &field, &offset);
        for (; field >= 0 && field < WP_FIELD_COUNT; api->xPhraseNext(row, &hits, &field, &offset))
            match.hits[word][field] += match.hits[word][field] < G_MAXUINT16;
    }
    if (code == SQLITE_OK)
        sqlite3_result_blob(result, &match, sizeof match,
                            SQLITE_TRANSIENT); // NOLINT(performance-no-int-to-ptr)
    else
        sqlite3_result_error_code(result, code);
}

typedef struct {
    int first, last; /* the words wanted, by number */
    int seen;
    int start, end; /* their bytes */
} Passage;

static int measure_passage(void *data, G_GNUC_UNUSED int flags, G_GNUC_UNUSED const char *word,
                           G_GNUC_UNUSED int length, int start, int end) {
    Passage *passage = data;
    if (passage->seen == passage->first && passage->first > 0)
        passage->start = start;
    passage->end = end;
    return passage->seen++ < passage->last ? SQLITE_OK : SQLITE_DONE;
}

/* Where the word that the page has least of first stands. */
static int telling_offset(const Fts5ExtensionApi *api, Fts5Context *row) {
    int fewest = G_MAXINT;
    int chosen = 0;
    for (int word = 0; word < api->xPhraseCount(row); word++) {
        Fts5PhraseIter hits;
        int field = -1;
        int offset = 0;
        int count = 0;
        int first = 0;
        for (api->xPhraseFirst(row, word, &hits, &field, &offset); field >= 0;
             api->xPhraseNext(row, &hits, &field, &offset))
            if (field == WP_FIELD_BODY && count++ == 0)
                first = offset;
        if (count > 0 && count < fewest) {
            fewest = count;
            chosen = first;
        }
    }
    return chosen;
}

/* FTS5's own snippet() takes time in the square of the hits: seconds, for a common word on a long page. */
static void cut_passage(const Fts5ExtensionApi *api, Fts5Context *row, sqlite3_context *result,
                        G_GNUC_UNUSED int count, G_GNUC_UNUSED sqlite3_value **arguments) {
    int first = MAX(0, telling_offset(api, row) - PASSAGE_WORDS / 3);
    Passage passage = {.first = first, .last = first + PASSAGE_WORDS};
    const char *text = NULL;
    int length = 0;
    if (api->xColumnText(row, WP_FIELD_BODY, &text, &length) != SQLITE_OK || !text)
        return;
    api->xTokenize(row, text, length, &passage, measure_passage);
    int end = passage.seen > passage.last ? passage.end : length;
    g_autofree char *words = g_strndup(text + passage.start, (gsize)(end - passage.start));
    sqlite3_result_text(result, g_strconcat(passage.start ? "…" : "", words, end < length ? "…" : "", NULL),
                        -1, g_free);
}

static void register_functions(WpStore *store) {
    fts5_api *api = NULL;
    sqlite3_stmt *statement = store->has_text_functions ? NULL : wp_sql(store, "SELECT fts5(?1)");
    if (!statement)
        return;
    sqlite3_bind_pointer(statement, 1, (void *)&api, "fts5_api_ptr", NULL);
    wp_sql_finish(store, statement);
    store->has_text_functions = api &&
                                api->xCreateFunction(api, "hits", NULL, count_hits, NULL) == SQLITE_OK &&
                                api->xCreateFunction(api, "passage", NULL, cut_passage, NULL) == SQLITE_OK;
}

/* Each word as a quoted string, which the index splits and stems as it did the pages. */
static char *any_of(const char *words) {
    g_autofree char *valid = g_utf8_make_valid(words, -1);
    g_auto(GStrv) split = g_strsplit_set(valid, " \t\r\n\"", -1);
    GString *query = g_string_new("");
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint count = 0;
    for (char **word = split; *word && count < WP_QUERY_WORDS; word++)
        if (**word && g_hash_table_add(seen, g_utf8_casefold(*word, -1)))
            g_string_append_printf(query, "%s\"%s\"", count++ ? " OR " : "", *word);
    if (count == 0)
        g_string_append(query, "\"\"");
    return g_string_free(query, FALSE);
}

GArray *wp_store_match(WpStore *store, const char *words, GError **error) {
    g_autofree char *query = any_of(words);
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(WpMatch));
    wp_sql_begin_reading(store);
    register_functions(store);
    sqlite3_stmt *rows =
        wp_sql(store, "SELECT hits(page_text) FROM page_text WHERE page_text MATCH ?1", wp_sql_text(query));
    while (wp_sql_row(store, rows))
        g_array_append_vals(matches, sqlite3_column_blob(rows, 0), 1);
    return wp_sql_end(store, error) ? g_steal_pointer(&matches) : NULL;
}

gboolean wp_store_add_snippets(WpStore *store, const char *words, WpResults *listing, GError **error) {
    g_autofree char *query = any_of(words);
    wp_sql_begin_reading(store);
    register_functions(store);
    for (guint i = 0; i < listing->count; i++) {
        WpSqlValue page = wp_sql_int(listing->items[i].page);
        sqlite3_stmt *row = wp_sql(store,
                                   "SELECT substr(passage(page_text), 1, 400) FROM page_text"
                                   " WHERE page_text MATCH ?1 AND rowid = ?2",
                                   wp_sql_text(query), page);
        if (!wp_sql_row(store, row)) {
            row = wp_sql(store,
                         "SELECT substr(body, 1, 160) || iif(length(body) > 160, '…', '') FROM page_text "
                         "WHERE rowid = ?1",
                         page);
            if (!wp_sql_row(store, row))
                continue;
        }
        const char *snippet = (const char *)sqlite3_column_text(row, 0);
        listing->items[i].snippet.text = g_string_chunk_insert(listing->text, snippet ? snippet : "");
    }
    return wp_sql_end(store, error);
}
