#include "store/import/runs.h"

#include "store/rows.h"

WpImportRun *wp_import_run_begin(WpStore *store, GError **error) {
    g_autoptr(WpImportRun) run = g_new0(WpImportRun, 1);
    run->store = store;
    if (!wp_sql_take_turn(store, error))
        return NULL;
    wp_sql_begin_writing(store);
    run->id = wp_sql_run(store, "INSERT INTO import_run(through) VALUES (?1) RETURNING id",
                         wp_sql_int(WP_THROUGH_NOTHING));
    return wp_sql_end(store, error) ? g_steal_pointer(&run) : NULL;
}

gboolean wp_import_run_finish(WpStore *store, const WpImportRun *run, GError **error) {
    wp_sql_begin_writing(store);
    wp_sql_run(store, "UPDATE import_run SET through = ?2 WHERE id = ?1", wp_sql_int(run->id),
               wp_sql_int(WP_THROUGH_ALL));
    if (!wp_sql_end(store, error))
        return FALSE;
    wp_sql_purge_journal(store); /* it holds the keys of the days that are past */
    return TRUE;
}

void wp_import_run_free(WpImportRun *run) {
    wp_sql_end_turn(run->store);
    g_free(run);
}

static void known_origin_clear(void *data) {
    WpKnownOrigin *known = data;
    g_free(known->origin);
    wp_url_clear(&known->home);
}

GArray *wp_store_origins(WpStore *store, GError **error) {
    g_autoptr(GArray) origins = g_array_new(FALSE, FALSE, sizeof(WpKnownOrigin));
    g_array_set_clear_func(origins, known_origin_clear);
    wp_sql_begin_reading(store);
    WpRows *rows = wp_sql(
        store, "SELECT id, site_origin.origin, site.origin, home FROM site_origin JOIN site ON site = id"
               " ORDER BY site_origin.origin");
    while (wp_sql_row(store, rows)) {
        WpKnownOrigin known = {(WpSiteId)wp_sql_get_int(rows, 0),
                               wp_sql_copy_text(rows, 1),
                               {.origin = wp_sql_copy_text(rows, 2), .path = wp_sql_copy_text(rows, 3)}};
        g_array_append_val(origins, known);
    }
    return wp_sql_end(store, error) ? g_steal_pointer(&origins) : NULL;
}

gboolean wp_store_add_origin(WpStore *store, WpSiteId site, const char *origin, GError **error) {
    wp_sql_begin_writing(store);
    wp_sql_run(store, "INSERT INTO site_origin VALUES (?1, ?2) ON CONFLICT DO NOTHING", wp_sql_text(origin),
               wp_sql_int(site));
    wp_rows_announce_site(store, site);
    return wp_sql_end(store, error);
}
