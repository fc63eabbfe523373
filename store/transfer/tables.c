#include "store/transfer/tables.h"

static guint8 type_named(const char *name) {
    return g_str_equal(name, "INTEGER") ? WP_SQL_INT
           : g_str_equal(name, "REAL")  ? WP_SQL_REAL
           : g_str_equal(name, "BLOB")  ? WP_SQL_BLOB
                                        : WP_SQL_TEXT;
}

G_GNUC_PRINTF(1, 2) static const char *intern(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_intern_string(text);
}

/* PostgreSQL fixes the type of each value when it prepares a statement. So ?1 has a bit for each column that
 * is NULL. */
static void add_column(WpStoreTable *table, const char *name, guint8 type, GString *names, GString *values) {
    guint number = table->types->len;
    const char *joint = number > 0 ? ", " : "";
    g_string_append_printf(names, "%s\"%s\"", joint, name);
    g_string_append_printf(values, "%sCASE WHEN (?1 >> %u) & 1 = 0 THEN ?%u END", joint, number, number + 2);
    g_array_append_val(table->types, type);
}

static WpStoreTable describe(WpStore *store, const char *name, gboolean is_virtual, gboolean has_counter) {
    WpStoreTable table = {.name = g_intern_string(name), .types = g_array_new(FALSE, FALSE, sizeof(guint8))};
    g_autoptr(GString) names = g_string_new("");
    g_autoptr(GString) values = g_string_new("");
    if (is_virtual)
        add_column(&table, "rowid", WP_SQL_INT, names, values);
    WpRows *columns =
        wp_sql(store, "SELECT name, type, pk FROM pragma_table_info(?1) ORDER BY cid", wp_sql_text(name));
    while (wp_sql_row(store, columns)) {
        add_column(&table, wp_sql_get_text(columns, 0), type_named(wp_sql_get_text(columns, 1)), names,
                   values);
        if (has_counter && wp_sql_get_int(columns, 2))
            table.counter = g_intern_string(wp_sql_get_text(columns, 0));
    }
    table.any = intern("SELECT 1 FROM \"%s\" LIMIT 1", name);
    table.count = intern("SELECT count(*) FROM \"%s\"", name);
    /* FTS5 writes a new segment whenever a rowid falls. */
    table.select =
        intern("SELECT %s FROM \"%s\"%s", names->str, name, is_virtual || has_counter ? " ORDER BY 1" : "");
    table.insert = intern("INSERT INTO \"%s\"(%s) VALUES (%s)", name, names->str, values->str);
    table.clear = intern("DELETE FROM \"%s\"", name);
    return table;
}

static void clear_table(void *table) {
    g_array_unref(((WpStoreTable *)table)->types);
}

GArray *wp_tables_list(WpStore *store) {
    GArray *tables = g_array_new(FALSE, FALSE, sizeof(WpStoreTable));
    g_array_set_clear_func(tables, clear_table);
    WpRows *rows = wp_sql(store, "SELECT name, list.type = 'virtual', sql LIKE '% AUTOINCREMENT%'"
                                 " FROM pragma_table_list AS list JOIN sqlite_schema USING (name)"
                                 " WHERE list.schema = 'main' AND list.type IN ('table', 'virtual')"
                                 " AND name NOT GLOB 'sqlite_*' ORDER BY name");
    while (wp_sql_row(store, rows)) {
        WpStoreTable table = describe(store, wp_sql_get_text(rows, 0), wp_sql_get_int(rows, 1) != 0,
                                      wp_sql_get_int(rows, 2) != 0);
        g_array_append_val(tables, table);
    }
    return tables;
}

gint64 wp_tables_ask(WpStore *store, const char *statement) {
    return wp_sql_finish(store, wp_sql_bind(store, statement, &(WpSqlValue){0}));
}

static WpSqlValue value_of(WpRows *row, int column, guint8 type) {
    switch (type) {
    case WP_SQL_INT:
        return wp_sql_int(wp_sql_get_int(row, column));
    case WP_SQL_REAL:
        return wp_sql_real(wp_sql_get_real(row, column));
    case WP_SQL_TEXT:
        return wp_sql_text(wp_sql_get_text(row, column));
    default:
        return wp_sql_blob(wp_sql_get_blob(row, column), wp_sql_get_size(row, column));
    }
}

void wp_tables_copy_row(const WpStoreTable *table, WpRows *row, WpStore *to) {
    g_autofree WpSqlValue *values = g_new0(WpSqlValue, table->types->len + 2);
    guint64 nulls = 0;
    for (int column = 0; column < (int)table->types->len; column++) {
        nulls |= (guint64)wp_sql_is_null(row, column) << column;
        values[column + 1] = value_of(row, column, g_array_index(table->types, guint8, column));
    }
    values[0] = wp_sql_int(nulls);
    wp_sql_finish(to, wp_sql_bind(to, table->insert, values));
}

void wp_tables_copy_counter(const WpStoreTable *table, WpStore *from, WpStore *to) {
    const WpSqlValue name = wp_sql_text(table->name);
    const WpSqlValue column = wp_sql_text(table->counter);
    gint64 last =
        wp_sql_is_postgresql(from)
            ? wp_sql_run(from, "SELECT pg_sequence_last_value(pg_get_serial_sequence(?1, ?2))", name, column)
            : wp_sql_run(from, "SELECT seq FROM sqlite_sequence WHERE name = ?1", name);
    if (last == 0)
        return;
    if (wp_sql_is_postgresql(to)) {
        wp_sql_run(to, "SELECT setval(pg_get_serial_sequence(?1, ?2), ?3)", name, column, wp_sql_int(last));
        return;
    }
    wp_sql_run(to, "DELETE FROM sqlite_sequence WHERE name = ?1", name);
    wp_sql_run(to, "INSERT INTO sqlite_sequence VALUES (?1, ?2)", name, wp_sql_int(last));
}
