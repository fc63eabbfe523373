/* store/db/sql.h: statements and transactions on either database, for the files in store/ alone.
 * Errors: the first failure inside a transaction is kept, later statements do nothing, and wp_sql_end
 *         rolls back and reports it. So code between begin and end needs no checks.
 *
 * A statement is written once, in the SQL that SQLite and PostgreSQL share:
 *   - Values are ?1, ?2... Every one up to the highest must be bound. Time now is unixepoch().
 *   - A flag is an integer: write `WHERE visited != 0`, never `WHERE visited`, and store a condition as
 *     CAST(a = b AS INTEGER). A selected condition reads as 0 or 1.
 *   - Integers have 64 bits, but a literal has as few as it needs: CAST(1 AS BIGINT) << 32.
 *     No literal is hexadecimal. A sum is read as CAST(sum(n) AS BIGINT).
 *   - Each ?N has one type, in every call.
 *   - Use ON CONFLICT, with the old row's columns qualified (`SET n = tally.n + 1`), RETURNING, coalesce,
 *     CASE, IS NOT DISTINCT FROM, and a name for each subquery in FROM. Not: INSERT OR, rowid, changes(),
 *     iif, ifnull, IS between values, min or max of two values, INDEXED BY, a column outside GROUP BY.
 *   - Rows have no order without ORDER BY. Text is compared byte by byte.
 * Where no one text will do, branch on wp_sql_is_postgresql. */
#pragma once
#include <glib.h>

typedef struct WpStore WpStore;
typedef struct WpDriver WpDriver;
/* A statement's result. It belongs to the store, and lasts until the same statement is bound again or the
 * transaction ends. Other statements may run between its rows. */
typedef struct WpRows WpRows;

struct WpStore {
    const WpDriver *driver;
    void *connection; /* the driver's */
    char *location;   /* fit to be shown: it holds no password */
    int format;
    gboolean is_snapshot; /* a temporary copy: see wp_store_open_to_read */
    GError *failure;
    guint rescues; /* see store/rescue.h */
    gboolean is_displaced;
    guint depth; /* of transactions */
    gboolean (*may_write)(void *data);
    void *may_write_data;
    void (*before_commit)(WpStore *store); /* called once, by wp_sql_end */
    gint64 pages, stored_pages;            /* see wp_rows_count_pages */
    guint most_pages;
    gboolean has_text_functions;
    gint64 *held; /* each a number * 2^32 + its holder, up to a 0; or NULL */
};

gboolean wp_sql_is_postgresql(const WpStore *store);

typedef struct {
    enum {
        WP_SQL_END,
        WP_SQL_INT,
        WP_SQL_REAL,
        WP_SQL_TEXT,
        WP_SQL_BLOB
    } type;
    gint64 integer;
    double real;
    const void *bytes;
    gsize length;
} WpSqlValue;

static inline WpSqlValue wp_sql_int(gint64 integer) {
    return (WpSqlValue){.type = WP_SQL_INT, .integer = integer};
}

static inline WpSqlValue wp_sql_real(double real) {
    return (WpSqlValue){.type = WP_SQL_REAL, .real = real};
}

/* NULL binds NULL. Text and blobs are not copied: they must outlast the statement's last step. */
static inline WpSqlValue wp_sql_text(const char *text) {
    return (WpSqlValue){.type = WP_SQL_TEXT, .bytes = text};
}

static inline WpSqlValue wp_sql_blob(const void *bytes, gsize length) {
    return (WpSqlValue){.type = WP_SQL_BLOB, .bytes = bytes, .length = length};
}

static inline WpSqlValue wp_sql_as_it_is(WpSqlValue value) {
    return value;
}

/* wp_sql(store, "text", values...) binds up to twelve values to ?1, ?2... of a statement whose text is a
 * literal, each by its C type: an integer, a real, a string, or a WpSqlValue such as a blob. It runs at the
 * first wp_sql_row. */
#define wp_sql(store, ...) WP_SQL_WITH(store, __VA_ARGS__, (WpSqlValue){0})
// clang-format off
#define WP_SQL_WITH(store, text, ...) wp_sql_bind(store, "" text, (const WpSqlValue[]){WP_SQL_1(__VA_ARGS__)})
#define WP_SQL_VALUE(value) _Generic((value), WpSqlValue: wp_sql_as_it_is, char *: wp_sql_text, \
    const char *: wp_sql_text, float: wp_sql_real, double: wp_sql_real, default: wp_sql_int)(value)
#define WP_SQL_1(value, ...) WP_SQL_VALUE(value), __VA_OPT__(WP_SQL_2(__VA_ARGS__))
#define WP_SQL_2(value, ...) WP_SQL_VALUE(value), __VA_OPT__(WP_SQL_3(__VA_ARGS__))
#define WP_SQL_3(value, ...) WP_SQL_VALUE(value), __VA_OPT__(WP_SQL_4(__VA_ARGS__))
#define WP_SQL_4(value, ...) WP_SQL_VALUE(value), __VA_OPT__(WP_SQL_5(__VA_ARGS__))
#define WP_SQL_5(value, ...) WP_SQL_VALUE(value), __VA_OPT__(WP_SQL_6(__VA_ARGS__))
#define WP_SQL_6(value, ...) WP_SQL_VALUE(value), __VA_OPT__(WP_SQL_7(__VA_ARGS__))
#define WP_SQL_7(value, ...) WP_SQL_VALUE(value), __VA_OPT__(WP_SQL_8(__VA_ARGS__))
#define WP_SQL_8(value, ...) WP_SQL_VALUE(value), __VA_OPT__(WP_SQL_9(__VA_ARGS__))
#define WP_SQL_9(value, ...) WP_SQL_VALUE(value), __VA_OPT__(WP_SQL_10(__VA_ARGS__))
#define WP_SQL_10(value, ...) WP_SQL_VALUE(value), __VA_OPT__(WP_SQL_11(__VA_ARGS__))
#define WP_SQL_11(value, ...) WP_SQL_VALUE(value), __VA_OPT__(WP_SQL_12(__VA_ARGS__))
#define WP_SQL_12(value, ...) WP_SQL_VALUE(value), __VA_OPT__(WP_SQL_13(__VA_ARGS__))
#define WP_SQL_13(value) WP_SQL_VALUE(value)
// clang-format on
/* The statement is prepared once and found again by the address of `text`, which must outlast the store. */
WpRows *wp_sql_bind(WpStore *store, const char *text, const WpSqlValue *values);

/* Steps to the next row. */
gboolean wp_sql_row(WpStore *store, WpRows *rows);
/* Gives up the remaining rows. */
void wp_sql_stop(WpRows *rows);
/* Runs to the end, and gives the first row's first column, or 0. An INSERT, UPDATE or DELETE without
 * RETURNING does not wait for PostgreSQL's answer, so many in a row are cheap. */
gint64 wp_sql_finish(WpStore *store, WpRows *rows);
#define wp_sql_run(store, ...) wp_sql_finish(store, wp_sql(store, __VA_ARGS__))
/* The same for text: a string of one's own, or NULL. */
char *wp_sql_first_text(WpStore *store, WpRows *rows);
/* The first column of every row: as strings of one's own, or as a set of direct keys. */
GPtrArray *wp_sql_texts(WpStore *store, WpRows *rows);
GHashTable *wp_sql_ids(WpStore *store, WpRows *rows);
/* Any number of statements without values, not kept prepared. */
void wp_sql_script(WpStore *store, const char *text);

/* Columns of the present row, from 0. NULL reads as 0 or NULL. Text and blobs last until the next row. */
gint64 wp_sql_get_int(WpRows *rows, int column);
double wp_sql_get_real(WpRows *rows, int column);
const char *wp_sql_get_text(WpRows *rows, int column);
const void *wp_sql_get_blob(WpRows *rows, int column);
/* Of text or a blob, in bytes. */
gsize wp_sql_get_size(WpRows *rows, int column);
gboolean wp_sql_is_null(WpRows *rows, int column);
/* A column as a string of one's own, or NULL. */
char *wp_sql_copy_text(WpRows *rows, int column);

/* The little-endian 32-bit number at `index` of a blob. */
guint32 wp_sql_u32_at(const void *blob, gsize index);
void wp_sql_append_u32(GByteArray *blob, guint32 number);

/* A reading transaction sees one snapshot. Writing ones take turns, across all processes.
 * One begun inside a writing one is part of that. A failure that its end reports must be put back in
 * store->failure. */
void wp_sql_begin_reading(WpStore *store);
void wp_sql_begin_writing(WpStore *store);
G_GNUC_WARN_UNUSED_RESULT gboolean wp_sql_end(WpStore *store, GError **error);
/* Fails as a statement does, unless something has failed already. `code` is a WpErrorCode. */
G_GNUC_PRINTF(3, 4) void wp_sql_fail(WpStore *store, int code, const char *format, ...);
/* Reports what failed outside a transaction. */
G_GNUC_WARN_UNUSED_RESULT gboolean wp_sql_succeeded(WpStore *store, GError **error);

/* Waits for this lock, which is apart from transactions and ends with the process. */
gboolean wp_sql_lock_imports(WpStore *store, GError **error);
void wp_sql_unlock_imports(WpStore *store);

/* Marks these numbers, and no others, as held by `holder`, from 1 to 2^31 - 1, until the connection is closed
 * or its process ends. Any number of connections may hold one. */
void wp_sql_hold(WpStore *store, const guint32 *numbers, guint count, guint32 holder);
gboolean wp_sql_is_held(WpStore *store, guint32 number, guint32 but_by);

/* While it is lifted, a statement may take any time. Otherwise PostgreSQL is given up after ten silent
 * seconds. */
void wp_sql_lift_timeout(WpStore *store, gboolean is_lifted);

/* After a deletion that must leave no trace: earlier versions of its pages lie in the write-ahead log. */
void wp_sql_purge_journal(WpStore *store);

/* What each database implements.
 * Errors: a driver keeps a failure in store->failure, and is asked for no statement while one is there. */

#define WP_APPLICATION_ID 1466921582 /* "Worn" */

/* The first member of a driver's own record of a statement. */
struct WpRows {
    const WpDriver *driver;
};

struct WpDriver {
    gboolean is_postgresql;
    void (*close)(WpStore *store);

    WpRows *(*bind)(WpStore *store, const char *text, const WpSqlValue *values);
    gboolean (*step)(WpStore *store, WpRows *rows);
    void (*stop)(WpRows *rows);
    void (*script)(WpStore *store, const char *text);
    void (*begin)(WpStore *store, gboolean for_writing);
    /* Commits, or after a failure rolls back. */
    void (*end)(WpStore *store);

    gint64 (*get_int)(WpRows *rows, int column);
    double (*get_real)(WpRows *rows, int column);
    const char *(*get_text)(WpRows *rows, int column);
    const void *(*get_blob)(WpRows *rows, int column);
    gsize (*get_size)(WpRows *rows, int column);
    gboolean (*is_null)(WpRows *rows, int column);

    void (*lock_imports)(WpStore *store);
    void (*unlock_imports)(WpStore *store);
    void (*hold)(WpStore *store); /* just what store->held lists */
    gboolean (*is_held)(WpStore *store, guint32 number, guint32 but_by);
    void (*lift_timeout)(WpStore *store, gboolean is_lifted); /* may be NULL */
    void (*purge_journal)(WpStore *store);
};
