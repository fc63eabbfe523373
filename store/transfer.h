/* store/transfer.h: a store's tables as SQLite's own catalogue lists them, so that a copy never misses
 * a new one. PostgreSQL's have the same names and columns. Inside a transaction. */
#pragma once
#include "store/db/sql.h"
#include "store/store.h"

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

/* Copies of a whole store, as of one moment, also while servers use it.
 * Errors: after a failure there is no new file, and a store that was empty still is. */

typedef struct {
    void (*show_progress)(guint64 rows, guint64 total, void *data); /* may be NULL */
    void *data;
    guint64 rows; /* copied so far */
} WpTransfer;

/* Opens an existing store and never migrates it. Of an earlier format it gives a migrated, temporary copy,
 * which refuses to be written. */
WpStore *wp_store_open_to_read(const char *location, GError **error);

/* `store` is of the present format. `location` names a new or empty store. It and `store` are not both on
 * PostgreSQL. */
gboolean wp_store_transfer(WpStore *store, const char *location, WpTransfer *transfer, GError **error);

/* Into a new SQLite file of the store's own format, and without the visitor keys. */
gboolean wp_store_backup(WpStore *store, const char *file, GError **error);
