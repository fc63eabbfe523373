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

/* Gives the page's id, or 0 if nothing would change. */
static WpPageId weigh(WpStore *store, WpSiteId site, const char *path, gboolean is_served, WpProof *proof) {
    WpRows *row = wp_sql(store, "SELECT id, served_outside FROM page WHERE site = ?1 AND path = ?2",
                         wp_sql_int(site), wp_sql_text(path));
    WpPageId page = 0;
    while (wp_sql_row(store, row)) {
        WpProof was = wp_sql_get_int(row, 1);
        *proof = is_served                ? WP_PROOF_SERVED
                 : was == WP_PROOF_SERVED ? WP_PROOF_WITHDRAWN
                 : was == WP_PROOF_NONE   ? WP_PROOF_REFUSED
                                          : was;
        page = *proof == was ? 0 : (WpPageId)wp_sql_get_int(row, 0);
    }
    return page;
}

/* Only pages that were visited or read are in maps. */
static void change_proof(WpStore *store, WpPageId page, WpProof proof, gboolean only_if_none) {
    if (wp_sql_run(store,
                   "UPDATE page SET served_outside = ?2 WHERE id = ?1 AND (?3 = 0 OR served_outside = 0)"
                   " RETURNING visited + kind",
                   wp_sql_int(page), wp_sql_int(proof), wp_sql_int(only_if_none)))
        wp_rows_announce_page(store, page);
}

gboolean wp_store_put_proof(WpStore *store, WpSiteId site, const char *path, gboolean is_served,
                            GError **error) {
    WpProof proof = WP_PROOF_NONE;
    WpPageId page = weigh(store, site, path, is_served, &proof);
    if (!page)
        return wp_sql_succeeded(store, error);
    wp_sql_begin_writing(store);
    change_proof(store, page, proof, FALSE);
    return wp_sql_end(store, error);
}

gboolean wp_store_import_proofs(WpStore *store, WpSiteId site, const char *const *paths, guint count,
                                gboolean are_served, GError **error) {
    wp_sql_begin_writing(store);
    for (guint i = 0; i < count; i++) {
        WpProof proof = WP_PROOF_SERVED;
        /* Robots ask for addresses without end, so half of the room is kept for readers and the crawler. */
        WpPageId page = are_served ? wp_rows_ensure_page(store, site, paths[i], store->most_pages / 2)
                                   : weigh(store, site, paths[i], FALSE, &proof);
        if (page)
            change_proof(store, page, proof, are_served);
    }
    return wp_sql_end(store, error);
}
