#include "store/missing.h"

#include "store/sql.h"

char *wp_store_missing_address(WpStore *store, guint32 number, GError **error) {
    wp_sql_begin_reading(store);
    sqlite3_stmt *row =
        wp_sql(store, "SELECT origin || path FROM missing JOIN site ON site.id = site WHERE missing.id = ?1",
               wp_sql_int(number));
    g_autofree char *address = wp_sql_row(store, row) ? wp_sql_copy_text(row, 0) : NULL;
    return wp_sql_end(store, error) ? g_steal_pointer(&address) : NULL;
}
