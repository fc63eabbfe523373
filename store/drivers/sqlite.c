#include "store/drivers/sqlite.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/error.h"
#include "store/drivers/driver.h"

#define LOCK_PATIENCE_MS 5000

typedef struct {
    sqlite3 *db;
    GHashTable *statements; /* by the address of their text */
    int turn, hold;         /* locked files, or -1 */
    gint64 held;            /* or 0 */
} Connection;

typedef struct {
    WpRows rows;
    sqlite3_stmt *prepared;
} Statement;

sqlite3 *wp_sqlite_handle(const WpStore *store) {
    return ((const Connection *)store->connection)->db;
}

sqlite3_stmt *wp_sqlite_statement(WpRows *rows) {
    return rows ? ((Statement *)rows)->prepared : NULL;
}

static const char *cure_for(int code) {
    switch (code & 0xff) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
        return "end the other program that holds it";
    case SQLITE_FULL:
    case SQLITE_IOERR:
        return "check the disk and its free space";
    case SQLITE_READONLY:
    case SQLITE_PERM:
    case SQLITE_CANTOPEN:
        return "let this user write the file and its folder, or name another with --db";
    case SQLITE_NOTADB:
        return "it is not a wornpath store, so name another with --db";
    default:
        return "restore it from a backup, or name another with --db";
    }
}

static gboolean may_pass(int code) {
    code &= 0xff;
    return code == SQLITE_BUSY || code == SQLITE_LOCKED || code == SQLITE_FULL || code == SQLITE_IOERR ||
           code == SQLITE_READONLY || code == SQLITE_CANTOPEN;
}

static void note_failure(WpStore *store, int code) {
    if (!store->failure)
        g_set_error(&store->failure, WP_ERROR, may_pass(code) ? WP_ERROR_STORE_TROUBLE : WP_ERROR_FAILED,
                    "cannot use %s: %s; %s", store->location, sqlite3_errmsg(wp_sqlite_handle(store)),
                    cure_for(code));
}

static int bind_value(sqlite3_stmt *statement, int index, const WpSqlValue *value) {
    switch (value->type) {
    case WP_SQL_INT:
        return sqlite3_bind_int64(statement, index, value->integer);
    case WP_SQL_REAL:
        return sqlite3_bind_double(statement, index, value->real);
    case WP_SQL_TEXT:
        return sqlite3_bind_text(statement, index, value->bytes, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_blob64(statement, index, value->length ? value->bytes : "", value->length,
                                   SQLITE_STATIC);
    }
}

static Statement *prepare(WpStore *store, const char *text) {
    Connection *connection = store->connection;
    sqlite3_stmt *prepared = NULL;
    int code = sqlite3_prepare_v3(connection->db, text, -1, SQLITE_PREPARE_PERSISTENT, &prepared, NULL);
    if (code != SQLITE_OK) {
        note_failure(store, code);
        return NULL;
    }
    Statement *statement = g_new(Statement, 1);
    *statement = (Statement){{store->driver}, prepared};
    g_hash_table_insert(connection->statements, (void *)text, statement);
    return statement;
}

static void free_statement(void *statement) {
    sqlite3_finalize(wp_sqlite_statement(statement));
    g_free(statement);
}

static WpRows *bind_values(WpStore *store, const char *text, const WpSqlValue *values) {
    Connection *connection = store->connection;
    Statement *statement = g_hash_table_lookup(connection->statements, text);
    if (!statement && !(statement = prepare(store, text)))
        return NULL;
    sqlite3_reset(statement->prepared);
    int code = SQLITE_OK;
    for (int i = 0; code == SQLITE_OK && values[i].type; i++)
        code = bind_value(statement->prepared, i + 1, &values[i]);
    if (code != SQLITE_OK)
        note_failure(store, code);
    return &statement->rows;
}

static gboolean step(WpStore *store, WpRows *rows) {
    int code = sqlite3_step(wp_sqlite_statement(rows));
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        note_failure(store, code);
    return code == SQLITE_ROW;
}

static void stop(WpRows *rows) {
    sqlite3_reset(wp_sqlite_statement(rows));
}

static void script(WpStore *store, const char *text) {
    int code = sqlite3_exec(wp_sqlite_handle(store), text, NULL, NULL, NULL);
    if (code != SQLITE_OK)
        note_failure(store, code);
}

static void begin(WpStore *store, gboolean for_writing) {
    wp_sql_finish(store, for_writing ? wp_sql(store, "BEGIN IMMEDIATE") : wp_sql(store, "BEGIN"));
}

static void end(WpStore *store) {
    /* A statement left on a row would keep its snapshot, and hide what others write. FTS5 prepares
     * statements too, so go by our own table. */
    Connection *connection = store->connection;
    GHashTableIter statements;
    void *statement;
    for (g_hash_table_iter_init(&statements, connection->statements);
         g_hash_table_iter_next(&statements, NULL, &statement);)
        stop(statement);
    wp_sql_run(store, "COMMIT");
    if (!sqlite3_get_autocommit(connection->db))
        sqlite3_exec(connection->db, "ROLLBACK", NULL, NULL, NULL);
}

static gint64 get_int(WpRows *rows, int column) {
    return sqlite3_column_int64(wp_sqlite_statement(rows), column);
}

static double get_real(WpRows *rows, int column) {
    return sqlite3_column_double(wp_sqlite_statement(rows), column);
}

static const char *get_text(WpRows *rows, int column) {
    return (const char *)sqlite3_column_text(wp_sqlite_statement(rows), column);
}

static const void *get_blob(WpRows *rows, int column) {
    return sqlite3_column_blob(wp_sqlite_statement(rows), column);
}

static gsize get_size(WpRows *rows, int column) {
    return (gsize)sqlite3_column_bytes(wp_sqlite_statement(rows), column);
}

static gboolean is_null(WpRows *rows, int column) {
    return sqlite3_column_type(wp_sqlite_statement(rows), column) == SQLITE_NULL;
}

/* The write-ahead log lasts while we are connected, and SQLite holds no lock on it that closing would drop.
 */
static int open_journal(WpStore *store) {
    script(store, "SELECT pages FROM state");
    return open(sqlite3_filename_wal(sqlite3_db_filename(wp_sqlite_handle(store), "main")),
                O_RDONLY | O_CLOEXEC);
}

static void fail_to_lock(WpStore *store) {
    if (!store->failure)
        g_set_error(&store->failure, WP_ERROR, WP_ERROR_FAILED,
                    "cannot lock %s-wal: %s; keep the store on a local disk", store->location,
                    g_strerror(errno));
}

static void take_turn(WpStore *store) {
    Connection *connection = store->connection;
    connection->turn = open_journal(store);
    if (connection->turn < 0 || flock(connection->turn, LOCK_EX) != 0)
        fail_to_lock(store);
}

/* The key is the place of a byte, which need not exist to be locked. */
static void hold(WpStore *store, gint64 key) {
    Connection *connection = store->connection;
    if (connection->hold >= 0)
        close(connection->hold);
    connection->held = key;
    connection->hold = open_journal(store);
    if (fcntl(connection->hold, F_OFD_SETLK,
              &(struct flock){.l_type = F_RDLCK, .l_start = key, .l_len = 1}) != 0)
        fail_to_lock(store);
}

static gboolean is_locked(int file, gint64 first, gint64 end) {
    struct flock lock = {.l_type = F_WRLCK, .l_start = first, .l_len = end - first};
    return first < end && fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static gboolean is_held(WpStore *store, guint32 number, guint32 but_by) {
    int journal = open_journal(store);
    if (journal < 0) /* no server has opened it yet */
        return FALSE;
    gint64 first = (gint64)number << 32;
    gboolean is_held = is_locked(journal, first, first + but_by) ||
                       is_locked(journal, first + but_by + 1, first + G_MAXUINT32);
    close(journal);
    return is_held;
}

static void end_turn(WpStore *store) {
    Connection *connection = store->connection;
    if (connection->turn >= 0)
        close(connection->turn);
    connection->turn = -1;
}

static void purge_journal(WpStore *store) {
    /* If a long reader is in the way, the log is overwritten in the ordinary course of writing. */
    sqlite3_wal_checkpoint_v2(wp_sqlite_handle(store), NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
}

static void disconnect(WpStore *store) {
    Connection *connection = store->connection;
    g_hash_table_unref(connection->statements);
    if (connection->hold >= 0)
        close(connection->hold);
    sqlite3_close(connection->db);
    g_free(connection);
}

gboolean wp_sqlite_connect(WpStore *store, const char *path, GError **error) {
    static const WpDriver driver = {
        .close = disconnect,
        .bind = bind_values,
        .step = step,
        .stop = stop,
        .script = script,
        .begin = begin,
        .end = end,
        .get_int = get_int,
        .get_real = get_real,
        .get_text = get_text,
        .get_blob = get_blob,
        .get_size = get_size,
        .is_null = is_null,
        .take_turn = take_turn,
        .end_turn = end_turn,
        .hold = hold,
        .is_held = is_held,
        .purge_journal = purge_journal,
    };
    Connection *connection = g_new0(Connection, 1);
    connection->statements = g_hash_table_new_full(NULL, NULL, NULL, free_statement);
    connection->turn = connection->hold = -1;
    store->driver = &driver;
    store->connection = connection;
    /* Absolute, so that SQLite takes no name for ":memory:" or a URI. */
    g_autofree char *absolute = path ? g_canonicalize_filename(path, NULL) : g_strdup("");
    if (sqlite3_open_v2(absolute, &connection->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK)
        return wp_fail(error, "cannot open %s: %s; check its owner and mode", store->location,
                       g_strerror(sqlite3_system_errno(connection->db)));
    sqlite3_busy_timeout(connection->db, LOCK_PATIENCE_MS);
    return TRUE;
}
