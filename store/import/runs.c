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
