#include "store/owner/password.h"

#include "store/sql.h"

gboolean wp_store_get_password(WpStore *store, char **hash, GError **error) {
    wp_sql_begin_reading(store);
    WpRows *row = wp_sql(store, "SELECT hash FROM password");
    g_autofree char *found = wp_sql_row(store, row) ? wp_sql_copy_text(row, 0) : NULL;
    if (!wp_sql_end(store, error))
        return FALSE;
    *hash = g_steal_pointer(&found);
    return TRUE;
}

gboolean wp_store_set_password(WpStore *store, const char *hash, gboolean replaces, gboolean *is_set,
                               GError **error) {
    wp_sql_begin_writing(store);
    *is_set = wp_sql_run(store,
                         "INSERT INTO password VALUES (1, ?1)"
                         " ON CONFLICT (id) DO UPDATE SET hash = ?1 WHERE ?2 != 0 RETURNING 1",
                         wp_sql_text(hash), wp_sql_int(replaces)) != 0;
    return wp_sql_end(store, error);
}
