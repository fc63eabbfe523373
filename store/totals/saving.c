/* store/totals/saving.c: adding to the totals, and having them follow pages that go, merge or change site. */
#include <string.h>

#include "store/totals/blocks.h"

/* A run no larger than this is always joined with the next. */
#define SMALL_RUN_BYTES 2000

/* What has become of the pages and missing addresses that rows name. */
typedef struct {
    GArray *sites;             /* WpSiteId by page; 0 for one that is gone */
    GHashTable *heirs;         /* of merged pages; or NULL */
    GHashTable *missing_heirs; /* by each missing address, itself unless merged; or NULL for no change */
    WpSumKind kind;            /* of the rows that are taken */
    WpSumTable *table;         /* what they come to */
    gboolean has_changed;
} Fates;

static WpSiteId site_of(const Fates *fates, WpPageId page) {
    return page < fates->sites->len ? g_array_index(fates->sites, WpSiteId, page) : 0;
}

static void set_site(GArray *sites, WpPageId page, WpSiteId site) {
    if (page >= sites->len)
        g_array_set_size(sites, page + 1);
    g_array_index(sites, WpSiteId, page) = site;
}

static guint32 look_up(GHashTable *numbers, guint32 number) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(numbers, GUINT_TO_POINTER(number)));
}

/* 0 if it is gone. */
static WpPageId heir_of(const Fates *fates, WpPageId page) {
    if (site_of(fates, page))
        return page;
    return fates->heirs ? look_up(fates->heirs, page) : 0;
}

/* What is left of a way begins after the last page that is gone. */
static gboolean cut_way(guint32 *key, guint gone) {
    key[1] &= (1U << (gone - 1)) - 1;
    for (guint back = 1; back <= WP_AHEAD_CLICKS; back++)
        if (!(key[1] >> back))
            key[1 + back] = 0;
    return key[1] != 0;
}

/* FALSE if the row goes. */
static gboolean follow(const Fates *fates, guint32 *key) {
    guint page_keys = fates->table->shape.page_keys;
    for (guint i = 0; page_keys >> i; i++)
        if (page_keys >> i & 1 && key[i] && !(key[i] = heir_of(fates, key[i])))
            return fates->kind == WP_SUM_WAYS && i > 0 && cut_way(key, i);
    if (fates->kind == WP_SUM_MISSES && fates->missing_heirs)
        return (key[1] = look_up(fates->missing_heirs, key[1])) != 0;
    return TRUE;
}

static void take_followed(const WpSumRow *row, void *data) {
    Fates *fates = data;
    guint32 key[WP_MOST_SUM_KEYS];
    memcpy(key, row->key, sizeof key);
    if (follow(fates, key))
        wp_sum_table_add(fates->table, key, row->counts);
}

static void note_change(const WpSumRow *row, void *data) {
    Fates *fates = data;
    guint32 key[WP_MOST_SUM_KEYS];
    memcpy(key, row->key, sizeof key);
    fates->has_changed = fates->has_changed || !follow(fates, key) || memcmp(key, row->key, sizeof key) != 0;
}

static void take_for_site(const WpSumRow *hour, void *data) {
    Fates *fates = data;
    const guint32 key[] = {site_of(fates, hour->key[0]), hour->key[1]};
    if (key[0])
        wp_sum_table_add(fates->table, key, hour->counts);
}

static void insert_table(WpStore *store, WpSumKind kind, WpDay day, gint64 run, const WpSumTable *table) {
    g_autoptr(GArray) blocks = wp_sum_blocks_new();
    wp_sum_table_pack(table, blocks);
    wp_blocks_insert(store, kind, (WpSpan){WP_LEVEL_DAY, day}, run, blocks);
}

/* Saving. */

#define OF_DAY "FROM total WHERE kind = ?1 AND level = 0 AND day = ?2"
#define USUAL_ROW_BYTES 5

/* The latest runs are joined with the new one while they are not much larger. So a day has few, and a row is
 * written again only a few times, however often the day is saved. */
static void add_run(WpStore *store, WpSumKind kind, WpDay day, WpSumTable *table) {
    gint64 size = (gint64)table->length * USUAL_ROW_BYTES;
    gint64 run = 0;
    gboolean joins = FALSE;
    WpRows *runs = wp_sql(
        store, "SELECT run, CAST(sum(size) AS BIGINT) " OF_DAY " GROUP BY run ORDER BY run DESC", kind, day);
    while (!run && wp_sql_row(store, runs)) {
        if (wp_sql_get_int(runs, 1) > MAX(2 * size, SMALL_RUN_BYTES))
            run = wp_sql_get_int(runs, 0) + 1;
        else
            size += wp_sql_get_int(runs, 1);
        joins = joins || !run;
    }
    wp_sql_stop(runs);
    wp_sum_table_reserve(table,
                         (guint)(size / USUAL_ROW_BYTES / 2)); /* some rows are longer, and some repeat */
    WpRows *joined =
        joins ? wp_sql(store, "DELETE " OF_DAY " AND run >= ?3 RETURNING block", kind, day, run) : NULL;
    while (joined && wp_sql_row(store, joined))
        wp_blocks_unpack(store, joined, 0, &(WpScan){kind, .take = wp_sum_table_take, .data = table});
    insert_table(store, kind, day, run, table);
}

static void save_table(WpStore *store, Fates *fates, WpDay day, const WpSumTable *given, WpTakeSumRow take) {
    g_autoptr(WpSumTable) table = fates->table = wp_sum_table_new(wp_sum_shape(fates->kind));
    wp_sum_table_reserve(table, given->length);
    wp_sum_table_each(given, take, fates);
    if (table->length > 0)
        add_run(store, fates->kind, day, table);
}

static void note_pages(const WpSumTable *table, GArray *seen, GArray *pages) {
    for (guint row = 0; row < table->length; row++)
        for (guint i = 0; i < table->shape.keys; i++) {
            WpPageId page = table->shape.page_keys >> i & 1 ? wp_sum_key(table, row)[i] : 0;
            if (!page || (page < seen->len && g_array_index(seen, WpSiteId, page)))
                continue;
            set_site(seen, page, 1);
            g_array_append_val(pages, page);
        }
}

static GArray *read_sites(WpStore *store, WpRows *pages) {
    GArray *sites = g_array_new(FALSE, TRUE, sizeof(WpSiteId));
    while (wp_sql_row(store, pages))
        set_site(sites, (WpPageId)wp_sql_get_int(pages, 0), (WpSiteId)wp_sql_get_int(pages, 1));
    return sites;
}

static GArray *sites_of_pages_in(WpStore *store, const GPtrArray *days) {
    g_autoptr(GArray) seen = g_array_new(FALSE, TRUE, sizeof(WpSiteId));
    g_autoptr(GArray) pages = g_array_new(FALSE, FALSE, sizeof(WpPageId));
    for (guint i = 0; i < days->len; i++)
        for (int kind = 0; kind < WP_GIVEN_SUM_KINDS; kind++)
            if (((const WpDaySums *)days->pdata[i])->tables[kind])
                note_pages(((const WpDaySums *)days->pdata[i])->tables[kind], seen, pages);
    g_autoptr(GString) list = g_string_new("");
    for (guint i = 0; i < pages->len; i++)
        g_string_append_printf(list, "%s%u", i ? "," : "", g_array_index(pages, WpPageId, i));
    return read_sites(
        store,
        wp_sql_is_postgresql(store)
            ? wp_sql(store,
                     "SELECT id, site FROM page WHERE id = ANY(CAST(string_to_array(?1, ',') AS BIGINT[]))",
                     list->str)
            : wp_sql(store,
                     "SELECT id, site FROM page WHERE id IN (SELECT value FROM json_each('[' || ?1 || ']'))",
                     list->str));
}

gboolean wp_totals_save(WpStore *store, const WpDailySums *sums, GError **error) {
    if (wp_daily_sums_size(sums) == 0)
        return TRUE;
    wp_sql_begin_writing(store);
    g_autoptr(GPtrArray) days = wp_daily_sums_days(sums);
    g_autoptr(GArray) sites = sites_of_pages_in(store, days);
    Fates fates = {.sites = sites};
    for (guint i = 0; i < days->len && !store->failure; i++) {
        const WpDaySums *day = days->pdata[i];
        wp_spans_touch(store, day->day);
        for (fates.kind = 0; fates.kind < WP_GIVEN_SUM_KINDS; fates.kind++)
            if (day->tables[fates.kind])
                save_table(store, &fates, day->day, day->tables[fates.kind], take_followed);
        fates.kind = WP_SUM_SITE_HOURS;
        if (day->tables[WP_SUM_HOURS])
            save_table(store, &fates, day->day, day->tables[WP_SUM_HOURS], take_for_site);
    }
    g_autoptr(GError) failure = NULL;
    if (wp_sql_end(store, &failure))
        return TRUE;
    if (store->depth > 0)
        store->failure = g_error_copy(failure);
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

/* Following pages. */

/* Most blocks have no row that changes, and are kept as they are. */
static gboolean follow_kind(WpStore *store, Fates *fates, WpDay day) {
    g_autoptr(WpSumTable) table = fates->table = wp_sum_table_new(wp_sum_shape(fates->kind));
    g_autoptr(GArray) changed = g_array_new(FALSE, FALSE, sizeof(gint64[3]));
    WpRows *rows = wp_sql(store, "SELECT run, low, high, block " OF_DAY, fates->kind, day);
    while (wp_sql_row(store, rows)) {
        fates->has_changed = FALSE;
        wp_blocks_unpack(store, rows, 3, &(WpScan){fates->kind, .take = note_change, .data = fates});
        const gint64 block[] = {wp_sql_get_int(rows, 0), wp_sql_get_int(rows, 1), wp_sql_get_int(rows, 2)};
        if (fates->has_changed)
            g_array_append_vals(changed, block, 1);
    }
    for (guint i = 0; i < changed->len; i++) {
        const gint64 *block = &g_array_index(changed, gint64, 3 * (gsize)i);
        rows = wp_sql(store, "DELETE " OF_DAY " AND run = ?3 AND low = ?4 AND high = ?5 RETURNING block",
                      fates->kind, day, block[0], block[1], block[2]);
        while (wp_sql_row(store, rows))
            wp_blocks_unpack(store, rows, 0, &(WpScan){fates->kind, .take = take_followed, .data = fates});
    }
    insert_table(store, fates->kind, day, 0, table);
    return changed->len > 0;
}

static void subtract(const WpSumRow *row, void *data) {
    WpSumTable *table = data;
    gint64 *counts = wp_sum_table_at(table, row->key);
    for (guint i = 0; i < table->shape.counts; i++)
        counts[i] -= row->counts[i];
}

static gboolean follow_sites(WpStore *store, Fates *fates, WpDay day) {
    g_autoptr(WpSumTable) table = fates->table = wp_sum_table_new(wp_sum_shape(WP_SUM_SITE_HOURS));
    const WpSpan span = {WP_LEVEL_DAY, day};
    wp_blocks_scan_span(store, span, &(WpScan){WP_SUM_HOURS, .take = take_for_site, .data = fates});
    g_autoptr(GArray) blocks = wp_sum_blocks_new();
    wp_sum_table_pack(table, blocks);
    wp_blocks_scan_span(store, span, &(WpScan){WP_SUM_SITE_HOURS, .take = subtract, .data = table});
    g_autoptr(GArray) differences = wp_sum_table_order(table);
    if (differences->len == 0)
        return FALSE;
    wp_sql_run(store, "DELETE " OF_DAY, WP_SUM_SITE_HOURS, day);
    wp_blocks_insert(store, WP_SUM_SITE_HOURS, span, 0, blocks);
    return TRUE;
}

void wp_totals_follow_pages(WpStore *store, gboolean has_merged) {
    g_autoptr(GArray) days = wp_spans_covering(store, -WP_LAST_DAY, WP_LAST_DAY, WP_LEVEL_DAY);
    if (days->len == 0)
        return;
    g_autoptr(GArray) sites = read_sites(store, wp_sql(store, "SELECT id, site FROM page"));
    g_autoptr(GHashTable) heirs =
        has_merged ? wp_blocks_read_pairs(store, wp_sql(store, "SELECT id, heir FROM merged")) : NULL;
    g_autoptr(GHashTable) missing_heirs = wp_blocks_read_pairs(
        store, has_merged
                   ? wp_sql(store, "SELECT id, id FROM missing UNION SELECT id, heir FROM merged_missing")
                   : wp_sql(store, "SELECT id, id FROM missing"));
    Fates fates = {.sites = sites, .heirs = heirs, .missing_heirs = missing_heirs};
    for (guint i = 0; i < days->len && !store->failure; i++) {
        WpDay day = g_array_index(days, WpSpan, i).first;
        gboolean has_changed = FALSE;
        for (fates.kind = 0; fates.kind < WP_GIVEN_SUM_KINDS; fates.kind++)
            has_changed |= follow_kind(store, &fates, day);
        has_changed |= follow_sites(store, &fates, day);
        if (!has_changed)
            continue;
        wp_spans_touch(store, day);
        if (!wp_sql_run(store,
                        "SELECT 1 FROM total WHERE kind IN (0, 1, 2, 3, 4, 5, 6, 7, 8) AND level = 0"
                        " AND day = ?1 LIMIT 1",
                        day))
            wp_sql_run(store, "DELETE FROM total_span WHERE level = 0 AND day = ?1", day);
    }
}

static void take_source(const WpSumRow *row, void *sources) {
    g_hash_table_add(sources, GUINT_TO_POINTER(row->key[1]));
}

GHashTable *wp_totals_named_sources(WpStore *store) {
    GHashTable *sources = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) spans = wp_spans_covering(store, -WP_LAST_DAY, WP_LAST_DAY, WP_TOP_LEVEL);
    wp_blocks_scan(store, spans, &(WpScan){WP_SUM_SOURCES, .take = take_source, .data = sources});
    return sources;
}

static void ignore(G_GNUC_UNUSED const WpSumRow *row, G_GNUC_UNUSED void *data) {
}

gboolean wp_totals_check(WpStore *store, GError **error) {
    wp_sql_begin_reading(store);
    for (WpSumKind kind = 0; kind < WP_SUM_KINDS; kind++)
        for (WpRows *rows = wp_sql(store, "SELECT block FROM total WHERE kind = ?1", kind);
             wp_sql_row(store, rows);)
            wp_blocks_unpack(store, rows, 0, &(WpScan){kind, .take = ignore});
    return wp_sql_end(store, error);
}
