#include "store/pages/sites.h"

#include <string.h>

#include "core/copy.h"
#include "store/clock.h"
#include "store/rows.h"

gboolean wp_paths_are_nested(const char *left, const char *right) {
    return strncmp(left, right, MIN(wp_path_folder_length(left), wp_path_folder_length(right))) == 0;
}

GArray *wp_store_addresses(WpStore *store, GError **error) {
    g_autoptr(GArray) addresses = wp_rows_addresses(store, NULL);
    return wp_sql_succeeded(store, error) ? g_steal_pointer(&addresses) : NULL;
}

gboolean wp_store_add_origin(WpStore *store, WpSiteId site, const char *origin, GError **error) {
    wp_sql_begin_writing(store);
    wp_rows_add_address(store, site, origin, "/");
    wp_rows_announce_site(store, site);
    return wp_sql_end(store, error);
}

gboolean wp_store_find_site(WpStore *store, const WpUrl *url, WpSiteId *site, GError **error) {
    *site = wp_rows_find_site(store, url);
    return wp_sql_succeeded(store, error);
}

gboolean wp_store_ensure_site(WpStore *store, const WpUrl *url, WpSiteId *site, GError **error) {
    *site = wp_rows_find_site(store, url);
    if (*site)
        return wp_sql_succeeded(store, error);
    wp_sql_begin_writing(store);
    if (wp_rows_count_pages(store, 0) < store->most_pages)
        *site = wp_rows_ensure_site(store, url);
    return wp_sql_end(store, error);
}

gboolean wp_store_set_vantage(WpStore *store, WpSiteId site, const char *origin, GError **error) {
    if (wp_sql_run(store, "SELECT read_through = ?2 FROM site WHERE id = ?1", wp_sql_int(site),
                   wp_sql_text(origin)))
        return wp_sql_succeeded(store, error);
    wp_sql_begin_writing(store);
    wp_sql_run(store, "UPDATE site SET read_through = ?2 WHERE id = ?1", wp_sql_int(site),
               wp_sql_text(origin));
    WpRows *pages = wp_sql(
        store,
        "UPDATE page SET kind = ?3, digest = NULL WHERE site = ?1 AND kind = ?2 AND ?4 != '' RETURNING id",
        wp_sql_int(site), wp_sql_int(WP_COPY_PAGE), wp_sql_int(WP_COPY_DOUBTED), wp_sql_text(origin));
    while (wp_sql_row(store, pages))
        wp_rows_announce_page(store, (WpPageId)wp_sql_get_int(pages, 0));
    return wp_sql_end(store, error);
}

gboolean wp_store_put_robots(WpStore *store, WpSiteId site, const char *text, gsize length, GError **error) {
    wp_sql_begin_writing(store);
    /* A round begins here: see wp_store_drop_orphans. */
    wp_sql_run(store, "UPDATE page SET orphaned = 2 WHERE site = ?1 AND orphaned != 0", wp_sql_int(site));
    /* What was read while the clock was ahead would pass for fresh until that date. */
    wp_sql_run(store, "UPDATE page SET read_at = 0 WHERE site = ?1 AND read_at > ?2", wp_sql_int(site),
               wp_sql_int(g_get_real_time() / G_USEC_PER_SEC + WP_CLOCK_SLACK_SECONDS));
    if (wp_sql_run(store,
                   "UPDATE site SET robots = ?2 WHERE id = ?1 AND robots IS DISTINCT FROM ?2 RETURNING 1",
                   wp_sql_int(site), wp_sql_blob(text, length)))
        wp_rows_announce_site(store, site);
    return wp_sql_end(store, error);
}

/* Only pages that were visited or read are in maps. Asking no question, this waits for no answer. */
static void set_in_sitemap(WpStore *store, WpPageId page, gboolean in_sitemap) {
    wp_sql_run(store, "UPDATE page SET in_sitemap = ?2 WHERE id = ?1", wp_sql_int(page),
               wp_sql_int(in_sitemap));
    wp_sql_run(store,
               "INSERT INTO event(kind, time, visitor, former_visitor, address, page, referrer, value)"
               " SELECT ?2, 0, 0, 0, 0, id, 0, 0 FROM page WHERE id = ?1 AND visited + kind != 0",
               wp_sql_int(page), wp_sql_int(WP_EVENT_PAGE));
}

gboolean wp_store_put_sitemap(WpStore *store, WpSiteId site, const GPtrArray *paths, GError **error) {
    g_autoptr(GHashTable) before = g_hash_table_new(NULL, NULL);
    wp_sql_begin_writing(store);
    WpRows *listed =
        wp_sql(store, "SELECT id FROM page WHERE site = ?1 AND in_sitemap != 0", wp_sql_int(site));
    while (wp_sql_row(store, listed))
        g_hash_table_add(before, GINT_TO_POINTER(wp_sql_get_int(listed, 0)));
    g_autofree WpPageId *pages =
        wp_rows_ensure_pages(store, site, (const char *const *)paths->pdata, paths->len);
    for (guint i = 0; i < paths->len; i++)
        if (pages[i] && !g_hash_table_remove(before, GUINT_TO_POINTER(pages[i])))
            set_in_sitemap(store, pages[i], TRUE);
    GHashTableIter dropped;
    void *page;
    for (g_hash_table_iter_init(&dropped, before); g_hash_table_iter_next(&dropped, &page, NULL);)
        set_in_sitemap(store, GPOINTER_TO_UINT(page), FALSE);
    return wp_sql_end(store, error);
}

gboolean wp_store_add_to_sitemap(WpStore *store, WpSiteId site, const char *path, GError **error) {
    gint64 page = wp_sql_run(store, "SELECT id FROM page WHERE site = ?1 AND path = ?2 AND in_sitemap = 0",
                             wp_sql_int(site), wp_sql_text(path));
    if (!page)
        return wp_sql_succeeded(store, error);
    wp_sql_begin_writing(store);
    set_in_sitemap(store, (WpPageId)page, TRUE);
    return wp_sql_end(store, error);
}
