/* store/sql.h: statements and transactions, for the files in store/ alone.
 * Errors: the first failure inside a transaction is kept, later statements do nothing, and wp_sql_end
 *         rolls back and reports it. So code between begin and end needs no checks. */
#pragma once
#include <sqlite3.h>

#include "store/store.h"

struct WpStore {
    sqlite3 *db;
    char *location;
    GHashTable *statements; /* by the address of their text */
    GError *failure;
    guint most_pages;
    gboolean has_text_functions;
};

typedef struct {
    int type;
    gint64 integer;
    double real;
    const void *bytes;
    gsize length;
} WpSqlValue;

#define wp_sql_int(value) ((WpSqlValue){.type = SQLITE_INTEGER, .integer = (gint64)(value)})
#define wp_sql_real(value) ((WpSqlValue){.type = SQLITE_FLOAT, .real = (value)})
/* NULL binds NULL. Text and blobs are not copied: they must outlast the statement's last step. */
#define wp_sql_text(text) ((WpSqlValue){.type = SQLITE_TEXT, .bytes = (text)})
#define wp_sql_blob(data, size) ((WpSqlValue){.type = SQLITE_BLOB, .bytes = (data), .length = (size)})

/* Binds the values to ?1, ?2... of a statement whose text is a literal. */
#define wp_sql(store, ...) WP_SQL_WITH(store, __VA_ARGS__, (WpSqlValue){0})
#define WP_SQL_WITH(store, text, ...) wp_sql_bind(store, "" text, (const WpSqlValue[]){__VA_ARGS__})
sqlite3_stmt *wp_sql_bind(WpStore *store, const char *text, const WpSqlValue *values);

/* Steps to the next row. */
gboolean wp_sql_row(WpStore *store, sqlite3_stmt *statement);
/* Runs to the end, and gives the first row's first column, or 0. */
gint64 wp_sql_finish(WpStore *store, sqlite3_stmt *statement);
#define wp_sql_run(store, ...) wp_sql_finish(store, wp_sql(store, __VA_ARGS__))
void wp_sql_script(WpStore *store, const char *text);

/* A column as a string of one's own, or NULL. */
char *wp_sql_copy_text(sqlite3_stmt *statement, int column);
/* The little-endian 32-bit word at `index` of a blob. */
guint32 wp_sql_word(const void *blob, gsize index);
void wp_sql_append_word(GByteArray *blob, guint32 word);

void wp_sql_begin_reading(WpStore *store);
void wp_sql_begin_writing(WpStore *store);
G_GNUC_WARN_UNUSED_RESULT gboolean wp_sql_end(WpStore *store, GError **error);
/* Reports what failed outside a transaction. */
G_GNUC_WARN_UNUSED_RESULT gboolean wp_sql_succeeded(WpStore *store, GError **error);

/* After a deletion that must leave no trace: earlier versions of its pages lie in the write-ahead log. */
void wp_sql_purge_journal(WpStore *store);
