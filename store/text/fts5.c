#include "store/text/fts5.h"

#include "store/drivers/sqlite.h"

#define SCAN_TYPE "wornpath scan"

typedef struct {
    const WpSought *sought;
    WpTakeRow *take;
    void *data;
    WpHits hits[WP_FIELD_COUNT];
} Scan;

/* FTS5 gives a function the places of each phrase in the row, which SQL alone cannot reach. */
static void take_row(const Fts5ExtensionApi *api, Fts5Context *row, G_GNUC_UNUSED sqlite3_context *result,
                     int count, sqlite3_value **arguments) {
    Scan *scan = count == 1 ? sqlite3_value_pointer(arguments[0], SCAN_TYPE) : NULL;
    gint64 id = api->xRowid(row);
    if (!scan || !wp_row_is_visible(scan->sought, id))
        return;
    for (WpField field = 0; field < WP_FIELD_COUNT; field++)
        scan->hits[field].count = 0;
    for (guint phrase = 0; phrase < scan->sought->phrases->len; phrase++) {
        guint16 form = g_array_index(scan->sought->phrases, WpPhrase, phrase).form;
        Fts5PhraseIter places;
        int field = -1;
        int place = 0;
        for (api->xPhraseFirst(row, (int)phrase, &places, &field, &place);
             field >= 0 && field < WP_FIELD_COUNT; api->xPhraseNext(row, &places, &field, &place))
            wp_hits_add(&scan->hits[field], (guint32)place, form);
    }
    scan->take(id, scan->hits, scan->data);
}

static void register_function(WpStore *store) {
    fts5_api *api = NULL;
    WpRows *statement = store->has_text_functions ? NULL : wp_sql(store, "SELECT fts5(?1)");
    if (!statement)
        return;
    sqlite3_bind_pointer(wp_sqlite_statement(statement), 1, (void *)&api, "fts5_api_ptr", NULL);
    wp_sql_finish(store, statement);
    store->has_text_functions =
        api && api->xCreateFunction(api, "take_row", NULL, take_row, NULL) == SQLITE_OK;
}

/* Phrases hold only folded words, so none is ever FTS5's syntax. It has no optional terms, but every row has
 * a _. So the rare terms lead, and the others only skip along. */
static char *query_for(const WpSought *sought) {
    GString *query = g_string_new("(");
    guint group = 0;
    for (guint i = 0; i < sought->phrases->len; i++) {
        const WpPhrase *phrase = &g_array_index(sought->phrases, WpPhrase, i);
        if (i > 0)
            g_string_append(query, phrase->group == group ? " OR " : ") AND (");
        g_string_append_printf(query, "\"%s\"%s", phrase->text, phrase->is_prefix ? "*" : "");
        group = phrase->group;
    }
    return g_string_free(g_string_append(query, group == WP_OPTIONAL ? " OR \"_\")" : ")"), FALSE);
}

static void run(WpStore *store, WpRows *statement, Scan *scan) {
    if (statement &&
        sqlite3_bind_pointer(wp_sqlite_statement(statement), 2, scan, SCAN_TYPE, NULL) == SQLITE_OK)
        wp_sql_finish(store, statement);
}

void wp_fts5_find(WpStore *store, const WpSought *sought, WpTakeRow *take, void *data) {
    Scan scan = {.sought = sought, .take = take, .data = data};
    g_autofree char *query = query_for(sought);
    register_function(store);
    run(store,
        wp_sql(store, "SELECT 1 FROM page_words WHERE page_words MATCH ?1 AND take_row(page_words, ?2)",
               wp_sql_text(query)),
        &scan);
    run(store,
        wp_sql(store, "SELECT 1 FROM link_words WHERE link_words MATCH ?1 AND take_row(link_words, ?2)",
               wp_sql_text(query)),
        &scan);
    for (WpField field = 0; field < WP_FIELD_COUNT; field++)
        g_free(scan.hits[field].items);
}

guint wp_fts5_count(WpStore *store, const WpSought *sought, guint most, gint64 *last) {
    g_autofree char *query = query_for(sought);
    WpRows *rows =
        wp_sql(store, "SELECT rowid FROM page_words WHERE page_words MATCH ?1", wp_sql_text(query));
    guint count = 0;
    while (count < most && wp_sql_row(store, rows))
        if (wp_row_is_visible(sought, wp_sql_get_int(rows, 0))) {
            *last = wp_sql_get_int(rows, 0);
            count++;
        }
    wp_sql_stop(rows);
    return count;
}
