#include "store/replicas/wishes.h"

#include "core/url.h"
#include "store/sql.h"

gboolean wp_store_wish_rechecks(WpStore *store, WpSiteId site, const GPtrArray *paths,
                                const char *const *open_prefixes, GError **error) {
    wp_sql_begin_writing(store);
    gint64 room =
        WP_MOST_WISHES - wp_sql_run(store, "SELECT count(*) FROM recheck WHERE site = ?1", wp_sql_int(site));
    for (gint64 i = 0; i < MIN(room, paths->len); i++)
        wp_sql_run(store,
                   "INSERT INTO recheck(site, path) SELECT ?1, ?2"
                   " WHERE ?3 != 0 OR EXISTS (SELECT 1 FROM page WHERE site = ?1 AND path = ?2)"
                   " ON CONFLICT DO NOTHING",
                   wp_sql_int(site), wp_sql_text(paths->pdata[i]),
                   wp_sql_int(wp_path_has_any_prefix(paths->pdata[i], open_prefixes)));
    return wp_sql_end(store, error);
}

GPtrArray *wp_store_take_rechecks(WpStore *store, WpSiteId site, GError **error) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    /* Mostly there are none, and then no writer is held up. */
    if (!wp_sql_run(store, "SELECT 1 FROM recheck WHERE site = ?1 LIMIT 1", wp_sql_int(site)))
        return wp_sql_succeeded(store, error) ? g_steal_pointer(&paths) : NULL;
    wp_sql_begin_writing(store);
    WpRows *rows = wp_sql(store, "DELETE FROM recheck WHERE site = ?1 RETURNING path", wp_sql_int(site));
    while (wp_sql_row(store, rows))
        g_ptr_array_add(paths, wp_sql_copy_text(rows, 0));
    return wp_sql_end(store, error) ? g_steal_pointer(&paths) : NULL;
}

GArray *wp_store_sites_with_rechecks(WpStore *store, GError **error) {
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(WpSiteId));
    WpRows *rows = wp_sql(store, "SELECT DISTINCT site FROM recheck");
    while (wp_sql_row(store, rows)) {
        WpSiteId site = (WpSiteId)wp_sql_get_int(rows, 0);
        g_array_append_val(sites, site);
    }
    return wp_sql_succeeded(store, error) ? g_steal_pointer(&sites) : NULL;
}
