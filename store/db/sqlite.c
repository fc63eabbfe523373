#include "store/db/sqlite.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"

/* Saving an open store whose files were deleted, renamed or replaced. The lost files stay open, so all is
 * still there, and all who have them open still share them. One copies the store, and leaves the copy's path
 * in the lost log, where the others find it. */

enum {
    MAIN,
    LOG,
    LOG_INDEX,
    FILE_COUNT
};

typedef struct {
    char *paths[FILE_COUNT];
    struct stat opened[FILE_COUNT]; /* no other file gets the inode of one that is open */
} Files;

static char *select_text(sqlite3 *db, const char *query) {
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(db, query, -1, &statement, NULL);
    char *text = statement && sqlite3_step(statement) == SQLITE_ROW
                     ? g_strdup((const char *)sqlite3_column_text(statement, 0))
                     : NULL;
    sqlite3_finalize(statement);
    return text;
}

static gboolean run(sqlite3 *db, const char *script) {
    return sqlite3_exec(db, script, NULL, NULL, NULL) == SQLITE_OK;
}

/* NULL unless `db` has a write-ahead log open. */
static Files *files_new(sqlite3 *db) {
    static const char *const endings[] = {"", "-wal", "-shm"};
    g_autofree char *mode = select_text(db, "PRAGMA journal_mode");
    /* Reading opens the log. The note of a copy is still there if the whole folder was renamed. */
    if (g_strcmp0(mode, "wal") != 0 || !run(db, "SELECT pages FROM state; DROP TABLE IF EXISTS rescued_to"))
        return NULL;
    Files *files = g_new0(Files, 1);
    for (int i = 0; i < FILE_COUNT; i++) {
        files->paths[i] = g_strconcat(sqlite3_db_filename(db, "main"), endings[i], NULL);
        stat(files->paths[i], &files->opened[i]);
    }
    return files;
}

static void files_free(Files *files) {
    for (int i = 0; i < FILE_COUNT; i++)
        g_free(files->paths[i]);
    g_free(files);
}

/* A folder that may not be entered for now says nothing. */
static gboolean is_in_place(const Files *files, int file) {
    struct stat status;
    if (stat(files->paths[file], &status) != 0)
        return errno != ENOENT && errno != ENOTDIR;
    return status.st_dev == files->opened[file].st_dev && status.st_ino == files->opened[file].st_ino;
}

/* The path of the copy that has taken over, or NULL. */
static char *files_find_copy(sqlite3 *db) {
    return select_text(db, "SELECT path FROM rescued_to");
}

static int copy_into(sqlite3 *db, const char *path) {
    sqlite3 *copy = NULL;
    int code = sqlite3_open_v2(path, &copy, SQLITE_OPEN_READWRITE, NULL);
    sqlite3_backup *backup = code == SQLITE_OK ? sqlite3_backup_init(copy, "main", db, "main") : NULL;
    code = backup ? sqlite3_backup_step(backup, -1) : SQLITE_CANTOPEN;
    sqlite3_backup_finish(backup);
    sqlite3_close(copy);
    return code;
}

/* Gives the name that `partial` now has, or NULL. */
static char *put_in_place(const Files *files, const char *partial) {
    const char *path = files->paths[MAIN];
    if (is_in_place(files, MAIN)
            ? rename(partial, path) == 0
            : renameat2(AT_FDCWD, partial, AT_FDCWD, path, RENAME_NOREPLACE) == 0 || link(partial, path) == 0)
        return g_strdup(path);
    g_autofree char *beside = g_strconcat(path, ".rescued-", strrchr(partial, '-') + 1, NULL);
    return rename(partial, beside) == 0 ? g_steal_pointer(&beside) : NULL;
}

/* Whoever opened the path next would take our log for that file's own. */
static void remove_logs(const Files *files) {
    gboolean is_ours = is_in_place(files, MAIN);
    for (int i = LOG; i < FILE_COUNT; i++)
        if (is_ours || is_in_place(files, i))
            unlink(files->paths[i]);
}

static gboolean hand_over(const Files *files, sqlite3 *db, const char *partial) {
    if (!run(db, "BEGIN IMMEDIATE"))
        return FALSE;
    g_autofree char *copy = files_find_copy(db); /* another process may be ahead */
    gboolean ok = copy != NULL;
    if (!copy) {
        remove_logs(files);
        copy = put_in_place(files, partial);
        char *note = sqlite3_mprintf("CREATE TABLE rescued_to AS SELECT %Q AS path; COMMIT", copy);
        ok = copy && run(db, note);
        sqlite3_free(note);
    }
    if (!sqlite3_get_autocommit(db))
        run(db, "ROLLBACK");
    return ok;
}

/* Makes that copy: at the store's path, or beside it if another file has taken that. Nobody may begin to
 * write to `db` any more. */
static gboolean files_save(const Files *files, sqlite3 *db, GError **error) {
    g_autofree char *folder = g_path_get_dirname(files->paths[MAIN]);
    g_autofree char *partial = g_strconcat(files->paths[MAIN], ".partial-XXXXXX", NULL);
    int created = g_mkdir_with_parents(folder, 0700) == 0 ? g_mkstemp(partial) : -1;
    if (created < 0)
        return wp_fail(error, "cannot save the lost store in %s: %s; let this user write there", folder,
                       g_strerror(errno));
    close(created);
    int code = sqlite3_exec(db, "BEGIN IMMEDIATE; COMMIT", NULL, NULL, NULL); /* waits for the last writer */
    if (!is_in_place(files, MAIN)) /* a file that was renamed gets what is in its log */
        sqlite3_wal_checkpoint_v2(db, NULL, SQLITE_CHECKPOINT_FULL, NULL, NULL);
    sqlite3_wal_autocheckpoint(db, 0); /* and nothing more */
    code = code == SQLITE_OK ? copy_into(db, partial) : code;
    gboolean ok = code == SQLITE_DONE && hand_over(files, db, partial);
    unlink(partial);
    return ok || wp_fail(error, "cannot save the lost store in %s: %s; check the disk and its free space",
                         folder, sqlite3_errstr(code == SQLITE_DONE ? SQLITE_IOERR : code));
}

/* The driver. */

#define LOCK_TIMEOUT_MS 5000
/* A reader looks this often whether the file is still there; a writer, every time. */
#define WATCH_INTERVAL (50 * G_TIME_SPAN_MILLISECOND)

typedef struct {
    sqlite3 *db;
    GHashTable *statements; /* by the address of their text */
    int import_lock, hold;  /* locked files, or -1 */
    Files *files;           /* NULL unless they are watched */
    gint64 next_look;       /* monotonic */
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
    wp_sql_fail(store, may_pass(code) ? WP_ERROR_STORE_TROUBLE : WP_ERROR_FAILED, "cannot use %s: %s; %s",
                store->location, sqlite3_errmsg(wp_sqlite_handle(store)), cure_for(code));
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

static gboolean is_lost(const Connection *connection) {
    const Files *files = connection->files;
    return files && !(is_in_place(files, MAIN) && is_in_place(files, LOG) && is_in_place(files, LOG_INDEX));
}

static gboolean go_over_to_copy(WpStore *store);

static WpRows *bind_values(WpStore *store, const char *text, const WpSqlValue *values) {
    Connection *connection = store->connection;
    if (sqlite3_get_autocommit(connection->db) &&
        sqlite3_txn_state(connection->db, NULL) == SQLITE_TXN_NONE &&
        g_get_monotonic_time() >= connection->next_look) {
        connection->next_look = g_get_monotonic_time() + WATCH_INTERVAL;
        if (is_lost(connection))
            go_over_to_copy(store);
    }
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
    /* Only now, with the lock, since a copy may have been made while this waited for it. */
    while (for_writing && !store->failure && is_lost(store->connection)) {
        script(store, "ROLLBACK");
        wp_sqlite_check_place(store);
        wp_sql_run(store, "BEGIN IMMEDIATE");
    }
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

/* The write-ahead log lasts while we are connected, and has no lock of SQLite's that closing would drop. */
static int open_journal(WpStore *store) {
    script(store, "SELECT pages FROM state");
    return open(sqlite3_filename_wal(sqlite3_db_filename(wp_sqlite_handle(store), "main")),
                O_RDONLY | O_CLOEXEC);
}

static void fail_to_lock(WpStore *store) {
    wp_sql_fail(store, WP_ERROR_FAILED, "cannot lock %s-wal: %s; keep the store on a local disk",
                store->location, g_strerror(errno));
}

static void lock_imports(WpStore *store) {
    Connection *connection = store->connection;
    connection->import_lock = open_journal(store);
    if (connection->import_lock < 0 || flock(connection->import_lock, LOCK_EX) != 0)
        fail_to_lock(store);
}

/* A key is the place of a byte, which need not exist to be locked. */
static void hold(WpStore *store) {
    Connection *connection = store->connection;
    int former = connection->hold;
    connection->hold = open_journal(store);
    for (const gint64 *key = store->held; *key; key++)
        if (fcntl(connection->hold, F_OFD_SETLK,
                  &(struct flock){.l_type = F_RDLCK, .l_start = *key, .l_len = 1}) != 0)
            fail_to_lock(store);
    if (former >= 0)
        close(former);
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

static void unlock_imports(WpStore *store) {
    Connection *connection = store->connection;
    if (connection->import_lock >= 0)
        close(connection->import_lock);
    connection->import_lock = -1;
}

static void purge_journal(WpStore *store) {
    /* If a long reader is in the way, the log is overwritten in the ordinary course of writing. */
    sqlite3_wal_checkpoint_v2(wp_sqlite_handle(store), NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
}

void wp_sqlite_set_counter(WpStore *store, const char *table, gint64 last) {
    wp_sql_run(store, "DELETE FROM sqlite_sequence WHERE name = ?1", table);
    wp_sql_run(store, "INSERT INTO sqlite_sequence VALUES (?1, ?2)", table, last);
}

void wp_sqlite_configure(WpStore *store) {
    wp_sql_script(store, "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON");
    wp_sqlite_size_journal(store, FALSE);
}

void wp_sqlite_size_journal(WpStore *store, gboolean is_large) {
    wp_sql_script(store, is_large ? "PRAGMA journal_size_limit = 134217728"
                                  : "PRAGMA journal_size_limit = 16777216");
}

void wp_sqlite_watch_place(WpStore *store) {
    Connection *connection = store->connection;
    g_clear_pointer(&connection->files, files_free);
    connection->files = files_new(connection->db);
}

static int open_file(const char *path, sqlite3 **db) {
    int code = sqlite3_open_v2(path, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    return code == SQLITE_OK ? sqlite3_busy_timeout(*db, LOCK_TIMEOUT_MS) : code;
}

/* Closing it must not touch the log, which may be another file's by now. */
static void close_file(Connection *connection) {
    g_hash_table_remove_all(connection->statements);
    if (is_lost(connection))
        sqlite3_db_config(connection->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_close(connection->db);
}

static gboolean go_over_to_copy(WpStore *store) {
    Connection *connection = store->connection;
    g_autofree char *path = files_find_copy(connection->db);
    sqlite3 *copy = NULL;
    if (!path || open_file(path, &copy) != SQLITE_OK) {
        sqlite3_close(copy);
        return FALSE;
    }
    if (!g_str_equal(path, sqlite3_db_filename(connection->db, "main"))) {
        store->is_displaced = TRUE;
        g_free(store->location);
        store->location = g_utf8_make_valid(path, -1);
    }
    store->rescues++;
    store->has_text_functions = FALSE;
    close_file(connection);
    connection->db = copy;
    wp_sqlite_configure(store);
    wp_sqlite_watch_place(store);
    if (store->held)
        hold(store);
    return TRUE;
}

void wp_sqlite_check_place(WpStore *store) {
    if (is_lost(store->connection) && !go_over_to_copy(store))
        wp_sql_fail(store, WP_ERROR_STORE_TROUBLE,
                    "%s was deleted, renamed or replaced while it was in use; a running server saves it "
                    "within a second",
                    store->location);
}

gboolean wp_sqlite_rescue(WpStore *store, GError **error) {
    Connection *connection = store->connection;
    if (!is_lost(connection) || go_over_to_copy(store))
        return wp_sql_succeeded(store, error);
    g_autofree char *lost = g_strdup(store->location);
    if (!files_save(connection->files, connection->db, error))
        return FALSE;
    wp_sqlite_check_place(store);
    if (g_str_equal(lost, store->location))
        g_warning(
            "%s was deleted or renamed, and is saved there again; to start afresh, stop the server first",
            lost);
    else
        g_warning(
            "another file has replaced %s; the server's own store is saved in %s, and views go there until a "
            "reload or restart",
            lost, store->location);
    return wp_sql_succeeded(store, error);
}

static void disconnect(WpStore *store) {
    Connection *connection = store->connection;
    close_file(connection);
    g_clear_pointer(&connection->files, files_free);
    g_hash_table_unref(connection->statements);
    if (connection->hold >= 0)
        close(connection->hold);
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
        .lock_imports = lock_imports,
        .unlock_imports = unlock_imports,
        .hold = hold,
        .is_held = is_held,
        .purge_journal = purge_journal,
    };
    Connection *connection = g_new0(Connection, 1);
    connection->statements = g_hash_table_new_full(NULL, NULL, NULL, free_statement);
    connection->import_lock = connection->hold = -1;
    store->driver = &driver;
    store->connection = connection;
    /* Absolute, so that SQLite takes no name for ":memory:" or a URI. */
    g_autofree char *absolute = path ? g_canonicalize_filename(path, NULL) : g_strdup("");
    if (open_file(absolute, &connection->db) != SQLITE_OK)
        return wp_fail(error, "cannot open %s: %s; check its owner and mode", store->location,
                       g_strerror(sqlite3_system_errno(connection->db)));
    return TRUE;
}
