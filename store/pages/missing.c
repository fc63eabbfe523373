#include "store/pages/missing.h"

#include <string.h>

#include "store/rows.h"

#define MOST_ADDRESSES 20000
#define LONGEST_PATH 512

char *wp_store_missing_address(WpStore *store, guint32 number, GError **error) {
    wp_sql_begin_reading(store);
    WpRows *row = wp_sql(
        store, "SELECT origin || path FROM missing JOIN site ON site.id = missing.site WHERE missing.id = ?1",
        wp_sql_int(number));
    g_autofree char *address = wp_sql_row(store, row) ? wp_sql_copy_text(row, 0) : NULL;
    return wp_sql_end(store, error) ? g_steal_pointer(&address) : NULL;
}

static gint64 number_of(WpStore *store, WpSiteId site, const char *path) {
    gint64 number = wp_sql_run(store,
                               "UPDATE missing SET hits = hits + 1, stored_at = unixepoch() WHERE site = ?1 "
                               "AND path = ?2 RETURNING id",
                               wp_sql_int(site), wp_sql_text(path));
    if (number)
        return number;
    /* Anyone can make addresses up, so the one hit least gives way. */
    if (wp_sql_run(store, "SELECT count(*) FROM missing") >= MOST_ADDRESSES)
        wp_sql_run(store,
                   "DELETE FROM missing WHERE id = (SELECT id FROM missing ORDER BY hits, id LIMIT 1)");
    return wp_sql_run(store, "INSERT INTO missing(site, path) VALUES (?1, ?2) RETURNING id", wp_sql_int(site),
                      wp_sql_text(path));
}

void wp_missing_append(WpStore *store, WpEvent event, WpPageId from, const WpUrl *address) {
    WpSiteId site = from && strlen(address->path) <= LONGEST_PATH ? wp_rows_find_site(store, address) : 0;
    /* A page that has gone names itself as its referrer when it is reloaded. */
    if (!site || !wp_sql_run(store, "SELECT site = ?2 AND path != ?3 FROM page WHERE id = ?1",
                             wp_sql_int(from), wp_sql_int(site), wp_sql_text(address->path)))
        return;
    event = (WpEvent){.kind = WP_EVENT_MISSED,
                      .time = event.time,
                      .visitor = event.visitor,
                      .address = event.address,
                      .page = from,
                      .value = (guint32)number_of(store, site, address->path)};
    wp_rows_append_event(store, &event);
}
