#include "store/sql.h"

#include <string.h>

#include "core/error.h"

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
                    "cannot use %s: %s; %s", store->location, sqlite3_errmsg(store->db), cure_for(code));
}

static int bind_value(sqlite3_stmt *statement, int index, const WpSqlValue *value) {
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, index, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, index, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, index, value->bytes, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_blob64(statement, index, value->length ? value->bytes : "", value->length,
                                   SQLITE_STATIC);
    }
}

sqlite3_stmt *wp_sql_bind(WpStore *store, const char *text, const WpSqlValue *values) {
    if (store->failure)
        return NULL;
    sqlite3_stmt *statement = g_hash_table_lookup(store->statements, text);
    int code = SQLITE_OK;
    if (statement)
        sqlite3_reset(statement);
    else if ((code = sqlite3_prepare_v3(store->db, text, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL)) ==
             SQLITE_OK)
        g_hash_table_insert(store->statements, (void *)text, statement);
    for (int i = 0; code == SQLITE_OK && values[i].type; i++)
        code = bind_value(statement, i + 1, &values[i]);
    if (code != SQLITE_OK)
        note_failure(store, code);
    return statement;
}

gboolean wp_sql_row(WpStore *store, sqlite3_stmt *statement) {
    if (store->failure)
        return FALSE;
    int code = sqlite3_step(statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        note_failure(store, code);
    return code == SQLITE_ROW;
}

gint64 wp_sql_finish(WpStore *store, sqlite3_stmt *statement) {
    if (!wp_sql_row(store, statement))
        return 0;
    gint64 value = sqlite3_column_int64(statement, 0);
    while (wp_sql_row(store, statement))
        continue;
    return value;
}

void wp_sql_script(WpStore *store, const char *text) {
    int code = store->failure ? SQLITE_OK : sqlite3_exec(store->db, text, NULL, NULL, NULL);
    if (code != SQLITE_OK)
        note_failure(store, code);
}

char *wp_sql_copy_text(sqlite3_stmt *statement, int column) {
    return g_strdup((const char *)sqlite3_column_text(statement, column));
}

guint32 wp_sql_word(const void *blob, gsize index) {
    guint32 word;
    memcpy(&word, (const char *)blob + index * sizeof word, sizeof word);
    return GUINT32_FROM_LE(word);
}

void wp_sql_append_word(GByteArray *blob, guint32 word) {
    word = GUINT32_TO_LE(word);
    g_byte_array_append(blob, (const guint8 *)&word, sizeof word);
}

void wp_sql_begin_reading(WpStore *store) {
    wp_sql_run(store, "BEGIN");
}

void wp_sql_begin_writing(WpStore *store) {
    wp_sql_run(store, "BEGIN IMMEDIATE");
}

gboolean wp_sql_succeeded(WpStore *store, GError **error) {
    if (!store->failure)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&store->failure));
    return FALSE;
}

gboolean wp_sql_end(WpStore *store, GError **error) {
    /* A statement left on a row would keep its snapshot, and hide what others write. FTS5 prepares
     * statements too, so go by our own table. */
    GHashTableIter statements;
    void *statement;
    for (g_hash_table_iter_init(&statements, store->statements);
         g_hash_table_iter_next(&statements, NULL, &statement);)
        sqlite3_reset(statement);
    wp_sql_run(store, "COMMIT");
    if (!sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    return wp_sql_succeeded(store, error);
}

void wp_sql_purge_journal(WpStore *store) {
    /* If a long reader is in the way, the log is overwritten in the ordinary course of writing. */
    sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
}
