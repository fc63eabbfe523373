#include "store/pages/proofs.h"

#include "store/rows.h"

gboolean wp_store_note_outsiders(WpStore *store, WpSiteId site, gboolean *is_first, GError **error) {
    *is_first =
        wp_sql_run(store, "SELECT 1 FROM site WHERE id = ?1 AND has_outsiders = 0", wp_sql_int(site)) != 0;
    if (!*is_first)
        return wp_sql_succeeded(store, error);
    wp_sql_begin_writing(store);
    wp_sql_run(store, "UPDATE site SET has_outsiders = 1 WHERE id = ?1", wp_sql_int(site));
    wp_rows_announce_site(store, site);
    return wp_sql_end(store, error);
}

/* Only pages that were visited or read are in maps. */
static void change_proof(WpStore *store, WpPageId page, WpProof proof, gboolean only_if_none) {
    if (wp_sql_run(store,
                   "UPDATE page SET served_outside = ?2 WHERE id = ?1 AND (?3 = 0 OR served_outside = 0)"
                   " RETURNING visited + kind",
                   wp_sql_int(page), wp_sql_int(proof), wp_sql_int(only_if_none)))
        wp_rows_announce_page(store, page);
}

gboolean wp_store_put_proof(WpStore *store, WpSiteId site, const char *path, WpProof proof, GError **error) {
    gint64 page =
        wp_sql_run(store, "SELECT id FROM page WHERE site = ?1 AND path = ?2 AND served_outside != ?3",
                   wp_sql_int(site), wp_sql_text(path), wp_sql_int(proof));
    if (!page)
        return wp_sql_succeeded(store, error);
    wp_sql_begin_writing(store);
    change_proof(store, (WpPageId)page, proof, FALSE);
    return wp_sql_end(store, error);
}

gboolean wp_store_import_proofs(WpStore *store, WpSiteId site, const char *const *paths, guint count,
                                GError **error) {
    wp_sql_begin_writing(store);
    /* Robots ask for addresses without end, so half of the room is kept for readers and the crawler. */
    for (guint i = 0; i < count; i++)
        change_proof(store, wp_rows_ensure_page(store, site, paths[i], store->most_pages / 2),
                     WP_PROOF_SERVED, TRUE);
    return wp_sql_end(store, error);
}
