#include "store/text/scan.h"

#include "store/text/index.h"

#define SCAN_TYPE "wornpath scan"

typedef struct {
    WpMatches *matches;
    GArray *forms; /* guint16: the form behind each of the query's phrases */
    GArray *hits[WP_FIELD_COUNT];
} Scan;

static const WpForm *form_at(const Scan *scan, guint phrase) {
    return &g_array_index(scan->matches->terms->forms, WpForm, g_array_index(scan->forms, guint16, phrase));
}

static gboolean has_phrase(const Fts5ExtensionApi *api, Fts5Context *row, guint phrase) {
    Fts5PhraseIter hits;
    int field = -1;
    int place = 0;
    return api->xPhraseFirst(row, (int)phrase, &hits, &field, &place) == SQLITE_OK && field >= 0;
}

static void read_hits(const Fts5ExtensionApi *api, Fts5Context *row, const Scan *scan, guint phrase) {
    Fts5PhraseIter hits;
    int field = -1;
    int place = 0;
    for (api->xPhraseFirst(row, (int)phrase, &hits, &field, &place); field >= 0 && field < WP_FIELD_COUNT;
         api->xPhraseNext(row, &hits, &field, &place)) {
        WpHit hit = {(guint32)place, g_array_index(scan->forms, guint16, phrase)};
        g_array_append_val(scan->hits[field], hit);
    }
}

/* FTS5 gives a function the places of each phrase in the row, which SQL alone cannot reach. */
static void take_page(const Fts5ExtensionApi *api, Fts5Context *row, G_GNUC_UNUSED sqlite3_context *result,
                      int count, sqlite3_value **arguments) {
    const Scan *scan = count == 1 ? sqlite3_value_pointer(arguments[0], SCAN_TYPE) : NULL;
    gint64 page = api->xRowid(row);
    if (!scan || !wp_sight_has(scan->matches->sight, page))
        return;
    WpTermSet held = 0;
    for (guint phrase = 0; phrase < scan->forms->len; phrase++)
        if (!(held >> form_at(scan, phrase)->term & 1) && has_phrase(api, row, phrase))
            held |= 1U << form_at(scan, phrase)->term;
    if (!wp_matches_count_page(scan->matches, (WpPageId)page, held))
        return;
    for (WpField field = 0; field < WP_FIELD_COUNT; field++)
        g_array_set_size(scan->hits[field], 0);
    for (guint phrase = 0; phrase < scan->forms->len; phrase++)
        if (held >> form_at(scan, phrase)->term & 1)
            read_hits(api, row, scan, phrase);
    wp_matches_add_page(scan->matches, (WpPageId)page, scan->hits);
}

static void take_link(const Fts5ExtensionApi *api, Fts5Context *row, G_GNUC_UNUSED sqlite3_context *result,
                      int count, sqlite3_value **arguments) {
    const Scan *scan = count == 1 ? sqlite3_value_pointer(arguments[0], SCAN_TYPE) : NULL;
    gint64 link = api->xRowid(row);
    if (!scan || !wp_sight_has(scan->matches->sight, link >> WP_INDEX_PAGE_SHIFT))
        return;
    float weights[WP_MOST_TERMS] = {0};
    for (guint phrase = 0; phrase < scan->forms->len; phrase++) {
        const WpForm *form = form_at(scan, phrase);
        if (weights[form->term] == 0 && has_phrase(api, row, phrase))
            weights[form->term] = form->weight;
    }
    wp_matches_add_link(scan->matches, (WpPageId)link, weights);
}

static void register_functions(WpStore *store) {
    fts5_api *api = NULL;
    sqlite3_stmt *statement = store->has_text_functions ? NULL : wp_sql(store, "SELECT fts5(?1)");
    if (!statement)
        return;
    sqlite3_bind_pointer(statement, 1, (void *)&api, "fts5_api_ptr", NULL);
    wp_sql_finish(store, statement);
    store->has_text_functions = api &&
                                api->xCreateFunction(api, "take_page", NULL, take_page, NULL) == SQLITE_OK &&
                                api->xCreateFunction(api, "take_link", NULL, take_link, NULL) == SQLITE_OK;
}

static char *any_form(Scan *scan, WpTermSet left_out) {
    const GArray *forms = scan->matches->terms->forms;
    GString *query = g_string_new("");
    g_array_set_size(scan->forms, 0);
    for (guint16 i = 0; i < MIN(forms->len, G_MAXUINT16); i++) {
        const WpForm *form = &g_array_index(forms, WpForm, i);
        if (left_out >> form->term & 1)
            continue;
        g_string_append_printf(query, "%s\"%s\"%s", query->len ? " OR " : "", form->text,
                               form->is_prefix ? "*" : "");
        g_array_append_val(scan->forms, i);
    }
    return g_string_free(query, FALSE);
}

static void run(WpStore *store, sqlite3_stmt *statement, Scan *scan) {
    if (statement && scan->forms->len > 0 &&
        sqlite3_bind_pointer(statement, 2, scan, SCAN_TYPE, NULL) == SQLITE_OK)
        wp_sql_finish(store, statement);
}

WpMatches *wp_scan_index(WpStore *store, const WpTerms *terms, const WpSight *sight) {
    Scan scan = {wp_matches_new(terms, sight), g_array_new(FALSE, FALSE, sizeof(guint16)), {0}};
    for (WpField field = 0; field < WP_FIELD_COUNT; field++)
        scan.hits[field] = g_array_new(FALSE, FALSE, sizeof(WpHit));
    register_functions(store);
    g_autofree char *in_pages = any_form(&scan, 0);
    run(store,
        wp_sql(store, "SELECT 1 FROM page_words WHERE page_words MATCH ?1 AND take_page(page_words, ?2)",
               wp_sql_text(in_pages)),
        &scan);
    g_autofree char *in_links = any_form(&scan, scan.matches->common);
    run(store,
        wp_sql(store, "SELECT 1 FROM link_words WHERE link_words MATCH ?1 AND take_link(link_words, ?2)",
               wp_sql_text(in_links)),
        &scan);
    for (WpField field = 0; field < WP_FIELD_COUNT; field++)
        g_array_unref(scan.hits[field]);
    g_array_unref(scan.forms);
    return scan.matches;
}

guint wp_count_pages(WpStore *store, const WpSight *sight, const char *const *phrases, guint most) {
    g_autofree char *joined = g_strjoinv("\" \"", (char **)phrases);
    g_autofree char *query = g_strconcat("\"", joined, "\"", NULL);
    sqlite3_stmt *rows =
        wp_sql(store, "SELECT rowid FROM page_words WHERE page_words MATCH ?1", wp_sql_text(query));
    guint count = 0;
    while (count < most && wp_sql_row(store, rows))
        count += wp_sight_has(sight, sqlite3_column_int64(rows, 0));
    sqlite3_reset(rows);
    return count;
}
