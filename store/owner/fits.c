#include "store/owner/fits.h"

#include <math.h>

#include "store/rows.h"

#define PARTS_A_CLICK 100.0F

gboolean wp_store_put_weights(WpStore *store, WpSiteId site, const WpWeights *weights, gint64 now,
                              GError **error) {
    wp_sql_begin_writing(store);
    wp_sql_run(store, "DELETE FROM tuned_weight WHERE site = ?1", wp_sql_int(site));
    for (WpWeight weight = 0; weights && weight < WP_WEIGHT_COUNT; weight++)
        wp_sql_run(store, "INSERT INTO tuned_weight SELECT id, ?2, ?3, ?4 FROM site WHERE id = ?1",
                   wp_sql_int(site), wp_sql_text(wp_weight_kind(weight)->name),
                   wp_sql_real(weights->of[weight]), wp_sql_int(now));
    wp_rows_announce_site(store, site);
    return wp_sql_end(store, error);
}

void wp_fits_drop_forgotten(WpStore *store, WpSiteId site) {
    if (wp_sql_run(
            store,
            "DELETE FROM group_link WHERE site = ?1"
            " AND (NOT EXISTS (SELECT 1 FROM page WHERE id = group_link.target)"
            " OR page != 0 AND NOT EXISTS (SELECT 1 FROM page WHERE id = group_link.page)) RETURNING 1",
            wp_sql_int(site)))
        wp_rows_announce_site(store, site);
    wp_sql_run(
        store,
        "DELETE FROM site_groups WHERE site = ?1 AND NOT EXISTS (SELECT 1 FROM group_link WHERE site = ?1)",
        wp_sql_int(site));
    wp_sql_run(store, "DELETE FROM tuned_weight WHERE site NOT IN (SELECT id FROM site)");
}

static void insert_groups(WpStore *store, WpSiteId site, const WpGroups *groups, gint64 now) {
    wp_sql_run(store, "INSERT INTO site_groups VALUES (?1, ?2, ?3, ?4)", wp_sql_int(site),
               wp_sql_int(groups->count), wp_sql_int(groups->clearance), wp_sql_int(now));
    g_autoptr(GByteArray) clicks = g_byte_array_new();
    for (guint i = 0; i < groups->links->len; i++) {
        const WpGroupLink *link = &g_array_index(groups->links, WpGroupLink, i);
        g_byte_array_set_size(clicks, 0);
        for (guint group = 0; group < groups->count; group++)
            wp_sql_append_word(clicks, (guint32)lroundf(link->clicks[group] * PARTS_A_CLICK));
        wp_sql_run(store, "INSERT INTO group_link VALUES (?1, ?2, ?3, ?4)", wp_sql_int(site),
                   wp_sql_int(link->from), wp_sql_int(link->to), wp_sql_blob(clicks->data, clicks->len));
    }
    wp_fits_drop_forgotten(store, site); /* while the groups were being found */
}

gboolean wp_store_put_groups(WpStore *store, WpSiteId site, const WpGroups *groups, gint64 now,
                             GError **error) {
    wp_sql_begin_writing(store);
    wp_sql_run(store, "DELETE FROM site_groups WHERE site = ?1", wp_sql_int(site));
    wp_sql_run(store, "DELETE FROM group_link WHERE site = ?1", wp_sql_int(site));
    if (groups)
        insert_groups(store, site, groups, now);
    wp_rows_announce_site(store, site);
    return wp_sql_end(store, error);
}

static WpGroups *read_groups(WpStore *store, WpSiteId site) {
    WpRows *row = wp_sql(
        store,
        "SELECT count, clearance, adopted_at FROM site_groups WHERE site = ?1 AND count BETWEEN 1 AND ?2",
        wp_sql_int(site), wp_sql_int(WP_MOST_GROUPS));
    if (!wp_sql_row(store, row))
        return NULL;
    WpGroups *groups = wp_groups_new((guint)wp_sql_get_int(row, 0), (guint)wp_sql_get_int(row, 1));
    groups->adopted_at = wp_sql_get_int(row, 2);
    WpRows *links =
        wp_sql(store,
               "SELECT page, target, clicks FROM group_link WHERE site = ?1 AND length(clicks) = ?2"
               " ORDER BY page, target",
               wp_sql_int(site), wp_sql_int(groups->count * sizeof(guint32)));
    while (wp_sql_row(store, links)) {
        WpGroupLink link = {.from = (WpPageId)wp_sql_get_int(links, 0),
                            .to = (WpPageId)wp_sql_get_int(links, 1)};
        for (guint group = 0; group < groups->count; group++)
            link.clicks[group] = (float)wp_sql_word(wp_sql_get_blob(links, 2), group) / PARTS_A_CLICK;
        g_array_append_val(groups->links, link);
    }
    wp_groups_settle(groups);
    return groups;
}

WpFit wp_fits_read(WpStore *store, WpSiteId site) {
    WpFit fit = {.weights = wp_usual_weights(), .groups = read_groups(store, site)};
    WpRows *rows =
        wp_sql(store, "SELECT name, value, adopted_at FROM tuned_weight WHERE site = ?1", wp_sql_int(site));
    while (wp_sql_row(store, rows))
        if (wp_weights_set(&fit.weights, wp_sql_get_text(rows, 0), wp_sql_get_real(rows, 1)))
            fit.tuned_at = wp_sql_get_int(rows, 2);
    return fit;
}
