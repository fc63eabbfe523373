#include "store/text/scan.h"

#include "store/drivers/sqlite.h"
#include "store/text/index.h"

#define SAMPLE_PAGES 256
#define SCAN_TYPE "wornpath scan"

typedef struct {
    WpMatches *matches;
    GArray *forms; /* guint16: the form behind each of the query's phrases */
    WpHits hits[WP_FIELD_COUNT];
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

static void read_hits(const Fts5ExtensionApi *api, Fts5Context *row, Scan *scan, guint phrase) {
    guint16 form = g_array_index(scan->forms, guint16, phrase);
    Fts5PhraseIter places;
    int field = -1;
    int place = 0;
    for (api->xPhraseFirst(row, (int)phrase, &places, &field, &place); field >= 0 && field < WP_FIELD_COUNT;
         api->xPhraseNext(row, &places, &field, &place)) {
        WpHits *hits = &scan->hits[field];
        if (hits->count == hits->room)
            hits->items = g_renew(WpHit, hits->items, hits->room = 2 * hits->room + 64);
        hits->items[hits->count++] = (WpHit){(guint32)place, form};
    }
}

/* FTS5 gives a function the places of each phrase in the row, which SQL alone cannot reach. */
static void take_page(const Fts5ExtensionApi *api, Fts5Context *row, G_GNUC_UNUSED sqlite3_context *result,
                      int count, sqlite3_value **arguments) {
    Scan *scan = count == 1 ? sqlite3_value_pointer(arguments[0], SCAN_TYPE) : NULL;
    gint64 page = api->xRowid(row);
    if (!scan || !wp_sight_has(scan->matches->sight, page))
        return;
    for (WpField field = 0; field < WP_FIELD_COUNT; field++)
        scan->hits[field].count = 0;
    for (guint phrase = 0; phrase < scan->forms->len; phrase++)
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
    WpRows *statement = store->has_text_functions ? NULL : wp_sql(store, "SELECT fts5(?1)");
    if (!statement)
        return;
    sqlite3_bind_pointer(wp_sqlite_statement(statement), 1, (void *)&api, "fts5_api_ptr", NULL);
    wp_sql_finish(store, statement);
    store->has_text_functions = api &&
                                api->xCreateFunction(api, "take_page", NULL, take_page, NULL) == SQLITE_OK &&
                                api->xCreateFunction(api, "take_link", NULL, take_link, NULL) == SQLITE_OK;
}

/* `numbers`, unless NULL, gets that of each form which is written. */
static void append_forms(GString *query, const WpTerms *terms, WpTermSet wanted, GArray *numbers) {
    const char *joint = "";
    for (guint i = 0; i < MIN(terms->forms->len, G_MAXUINT16); i++) {
        const WpForm *form = &g_array_index(terms->forms, WpForm, i);
        if (!(wanted >> form->term & 1))
            continue;
        g_string_append_printf(query, "%s\"%s\"%s", joint, form->text, form->is_prefix ? "*" : "");
        joint = " OR ";
        if (numbers)
            g_array_append_vals(numbers, &(guint16){(guint16)i}, 1);
    }
}

/* FTS5 has no optional terms, but every row has a _. So the rare terms lead, and the others only skip along.
 */
static char *query_for(const WpTerms *terms, WpSieve sieve, GArray *numbers) {
    g_array_set_size(numbers, 0);
    WpTermSet known = 0;
    for (guint term = 0; term < MIN(terms->count, WP_MOST_TERMS); term++)
        known |= (WpTermSet)(terms->items[term].pages > 0 || terms->items[term].kind == WP_TERM_WHOLE)
                 << term;
    if (!(known & sieve.any))
        return NULL;
    GString *query = g_string_new("(");
    append_forms(query, terms, known & sieve.any, numbers);
    for (guint term = 0; term < terms->word_count; term++)
        if (sieve.all >> term & 1)
            append_forms(g_string_append(query, ") AND ("), terms, 1U << term, numbers);
    WpTermSet optional = known & ~sieve.any & ~sieve.all;
    if (optional) {
        append_forms(g_string_append(query, ") AND ("), terms, optional, numbers);
        g_string_append(query, " OR \"_\"");
    }
    return g_string_free(g_string_append_c(query, ')'), FALSE);
}

static void run(WpStore *store, WpRows *statement, Scan *scan) {
    if (statement &&
        sqlite3_bind_pointer(wp_sqlite_statement(statement), 2, scan, SCAN_TYPE, NULL) == SQLITE_OK)
        wp_sql_finish(store, statement);
}

static void sift(WpStore *store, Scan *scan, WpSieve sieve) {
    g_autofree char *query = query_for(scan->matches->terms, sieve, scan->forms);
    if (!query)
        return;
    run(store,
        wp_sql(store, "SELECT 1 FROM page_words WHERE page_words MATCH ?1 AND take_page(page_words, ?2)",
               wp_sql_text(query)),
        scan);
    run(store,
        wp_sql(store, "SELECT 1 FROM link_words WHERE link_words MATCH ?1 AND take_link(link_words, ?2)",
               wp_sql_text(query)),
        scan);
}

WpMatches *wp_scan_index(WpStore *store, const WpTerms *terms, const WpSight *sight) {
    g_autoptr(GArray) forms = g_array_new(FALSE, FALSE, sizeof(guint16));
    Scan scan = {.matches = wp_matches_new(terms, sight), .forms = forms};
    register_functions(store);
    WpSieve sieve = wp_sieve_for(terms, sight->pages);
    sift(store, &scan, sieve);
    if (sieve.all && scan.matches->items->len == 0) /* common words that never meet */
        sift(store, &scan, (WpSieve){.any = sieve.any | sieve.all});
    for (WpField field = 0; field < WP_FIELD_COUNT; field++)
        g_free(scan.hits[field].items);
    return scan.matches;
}

/* *last is the last visible page that was counted. */
static guint count_rows(WpStore *store, const WpSight *sight, const char *query, guint most, gint64 *last) {
    WpRows *rows =
        wp_sql(store, "SELECT rowid FROM page_words WHERE page_words MATCH ?1", wp_sql_text(query));
    guint count = 0;
    while (count < most && wp_sql_row(store, rows))
        count += wp_sight_has(sight, *last = wp_sql_get_int(rows, 0));
    wp_sql_stop(rows);
    return count;
}

void wp_count_term(WpStore *store, WpTerms *terms, guint term, const WpSight *sight) {
    g_autoptr(GString) query = g_string_new("");
    append_forms(query, terms, 1U << term, NULL);
    gint64 last = 0;
    guint64 count = count_rows(store, sight, query->str, SAMPLE_PAGES, &last);
    guint passed = 0;
    for (gint64 page = 0; count == SAMPLE_PAGES && page <= last; page++)
        passed += sight->is_visible[page];
    terms->items[term].pages = (guint)(passed ? count * sight->pages / passed : count);
}

guint wp_count_pages(WpStore *store, const WpSight *sight, const char *const *phrases, guint most) {
    g_autofree char *joined = g_strjoinv("\" \"", (char **)phrases);
    g_autofree char *query = g_strconcat("\"", joined, "\"", NULL);
    gint64 last = 0;
    return count_rows(store, sight, query, most, &last);
}
