#include "store/upkeep.h"

#include "store/sql.h"

#define EVENTS_A_TRANSACTION 5000

gboolean wp_store_expire_events(WpStore *store, guint retention_seconds, gboolean *has_more, GError **error) {
    wp_sql_begin_writing(store);
    gint64 last =
        wp_sql_run(store,
                   "SELECT max(id) FROM (SELECT id, stored_at FROM event ORDER BY id LIMIT ?1) oldest, state"
                   " WHERE id <= saved_through AND stored_at <= unixepoch() - ?2",
                   wp_sql_int(EVENTS_A_TRANSACTION), wp_sql_int(retention_seconds));
    if (last) {
        wp_sql_run(store, "DELETE FROM event WHERE id <= ?1", wp_sql_int(last));
        wp_sql_run(store, "UPDATE state SET expired_through = ?1", wp_sql_int(last));
    }
    wp_sql_run(store, "DELETE FROM import_key WHERE stored_at <= unixepoch() - ?1",
               wp_sql_int(retention_seconds));
    wp_sql_run(store, "DELETE FROM missing WHERE stored_at <= unixepoch() - ?1",
               wp_sql_int(retention_seconds));
    *has_more = last != 0;
    return wp_sql_end(store, error);
}
