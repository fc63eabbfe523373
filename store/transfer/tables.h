/* store/transfer/tables.h: a store's tables as SQLite's own catalogue lists them, so that a copy never misses
 * a new one. PostgreSQL's have the same names and columns. Inside a transaction. */
#pragma once
#include "store/sql.h"

/* The strings are interned, as a statement's text must outlast its store. */
typedef struct {
    const char *name;
    const char *any, *count, *select, *insert, *clear;
    const char *counter; /* the column whose ids are never used twice, or NULL */
    GArray *types;       /* guint8: WP_SQL_INT and so on, for each column */
} WpStoreTable;

/* Of WpStoreTable, by name. `store` is an SQLite one. */
GArray *wp_tables_list(WpStore *store);

/* Runs one of those statements that take no values, as wp_sql_run does. */
gint64 wp_tables_ask(WpStore *store, const char *statement);

/* Inserts the present row of the table's `select`. */
void wp_tables_copy_row(const WpStoreTable *table, WpRows *row, WpStore *to);

/* Makes the next id the same, even if the rows with the highest were deleted. */
void wp_tables_copy_counter(const WpStoreTable *table, WpStore *from, WpStore *to);
