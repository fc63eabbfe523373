#include "store/import/stretches.h"

#include <string.h>

#include "store/sql.h"

#define SELECT_STRETCHES                                                                                     \
    "SELECT s.id, run = ?1, CASE WHEN s.through > r.through THEN s.through ELSE r.through END,"              \
    " digest, opening, tags"                                                                                 \
    " FROM import_stretch s JOIN import_run r ON r.id = run WHERE (?2 = 0 OR site IN (0, ?2)) AND "

void wp_stretches_load_openings(WpStore *store, GHashTable *openings) {
    WpRows *rows = wp_sql(store, "SELECT opening FROM import_stretch");
    while (wp_sql_row(store, rows))
        g_hash_table_add(openings, GUINT_TO_POINTER((guint32)wp_sql_get_int(rows, 0)));
}

static void collect(WpStore *store, WpRows *rows, GArray *found) {
    while (wp_sql_row(store, rows)) {
        WpStretch stretch = {
            .id = wp_sql_get_int(rows, 0),
            .through = wp_sql_get_int(rows, 1) ? WP_THROUGH_ALL : wp_sql_get_int(rows, 2),
            .digest = (guint64)wp_sql_get_int(rows, 3),
            .opening = (guint32)wp_sql_get_int(rows, 4),
            .count = (guint32)MIN(wp_sql_get_size(rows, 5), WP_STRETCH_LINES),
        };
        if (stretch.count == 0)
            continue;
        memcpy(stretch.tags, wp_sql_get_blob(rows, 5), stretch.count);
        g_array_append_val(found, stretch);
    }
}

void wp_stretches_opening_with(const WpStretchSearch *search, guint32 opening, GArray *found) {
    collect(search->store,
            wp_sql(search->store, SELECT_STRETCHES "opening = ?3 ORDER BY digest, run",
                   wp_sql_int(search->run->id), wp_sql_int(search->site), wp_sql_int(opening)),
            found);
}

void wp_stretches_before(const WpStretchSearch *search, gint64 id, GArray *found) {
    collect(search->store,
            wp_sql(search->store, SELECT_STRETCHES "s.id = ?3", wp_sql_int(search->run->id),
                   wp_sql_int(search->site), wp_sql_int(id - 1)),
            found);
}

void wp_stretches_holding(const WpStretchSearch *search, const guint8 *tags, guint count, GArray *found) {
    collect(search->store,
            wp_sql(search->store, SELECT_STRETCHES "instr(tags, ?3) > 0 ORDER BY s.id",
                   wp_sql_int(search->run->id), wp_sql_int(search->site), wp_sql_blob(tags, count)),
            found);
}

gboolean wp_store_add_stretches(WpStore *store, const WpImportRun *run, WpSiteId only_site,
                                const GArray *stretches, GError **error) {
    wp_sql_begin_writing(store);
    for (guint i = 0; i < stretches->len; i++) {
        const WpStretch *stretch = &g_array_index(stretches, WpStretch, i);
        /* Neighbours have consecutive ids, which a sequence does not promise. */
        wp_sql_run(store,
                   "INSERT INTO import_stretch(id, run, site, through, opening, digest, tags)"
                   " VALUES ((SELECT coalesce(max(id), 0) + 1 FROM import_stretch), ?1, ?2, ?3, ?4, ?5, ?6)"
                   " ON CONFLICT DO NOTHING",
                   wp_sql_int(run->id), wp_sql_int(only_site), wp_sql_int(stretch->through),
                   wp_sql_int(stretch->opening), wp_sql_int(stretch->digest),
                   wp_sql_blob(stretch->tags, stretch->count));
    }
    return wp_sql_end(store, error);
}
