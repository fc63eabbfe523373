#include "store/drivers/sqlite_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"

enum {
    MAIN,
    LOG,
    LOG_INDEX,
    FILE_COUNT
};

struct WpSqliteFiles {
    char *paths[FILE_COUNT];
    struct stat opened[FILE_COUNT]; /* no other file gets the inode of one that is open */
};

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

WpSqliteFiles *wp_sqlite_files_new(sqlite3 *db) {
    static const char *const endings[] = {"", "-wal", "-shm"};
    g_autofree char *mode = select_text(db, "PRAGMA journal_mode");
    /* Reading opens the log. The note of a copy is still there if the whole folder was renamed. */
    if (g_strcmp0(mode, "wal") != 0 || !run(db, "SELECT pages FROM state; DROP TABLE IF EXISTS rescued_to"))
        return NULL;
    WpSqliteFiles *files = g_new0(WpSqliteFiles, 1);
    for (int i = 0; i < FILE_COUNT; i++) {
        files->paths[i] = g_strconcat(sqlite3_db_filename(db, "main"), endings[i], NULL);
        stat(files->paths[i], &files->opened[i]);
    }
    return files;
}

void wp_sqlite_files_free(WpSqliteFiles *files) {
    for (int i = 0; i < FILE_COUNT; i++)
        g_free(files->paths[i]);
    g_free(files);
}

/* A folder that may not be entered for now says nothing. */
static gboolean is_in_place(const WpSqliteFiles *files, int file) {
    struct stat status;
    if (stat(files->paths[file], &status) != 0)
        return errno != ENOENT && errno != ENOTDIR;
    return status.st_dev == files->opened[file].st_dev && status.st_ino == files->opened[file].st_ino;
}

gboolean wp_sqlite_files_are_in_place(const WpSqliteFiles *files) {
    return is_in_place(files, MAIN) && is_in_place(files, LOG) && is_in_place(files, LOG_INDEX);
}

char *wp_sqlite_files_find_copy(sqlite3 *db) {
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
static char *put_in_place(const WpSqliteFiles *files, const char *partial) {
    const char *path = files->paths[MAIN];
    if (is_in_place(files, MAIN)
            ? rename(partial, path) == 0
            : renameat2(AT_FDCWD, partial, AT_FDCWD, path, RENAME_NOREPLACE) == 0 || link(partial, path) == 0)
        return g_strdup(path);
    g_autofree char *beside = g_strconcat(path, ".rescued-", strrchr(partial, '-') + 1, NULL);
    return rename(partial, beside) == 0 ? g_steal_pointer(&beside) : NULL;
}

/* Whoever opened the path next would take our log for that file's own. */
static void remove_logs(const WpSqliteFiles *files) {
    gboolean is_ours = is_in_place(files, MAIN);
    for (int i = LOG; i < FILE_COUNT; i++)
        if (is_ours || is_in_place(files, i))
            unlink(files->paths[i]);
}

static gboolean hand_over(const WpSqliteFiles *files, sqlite3 *db, const char *partial) {
    if (!run(db, "BEGIN IMMEDIATE"))
        return FALSE;
    g_autofree char *copy = wp_sqlite_files_find_copy(db); /* another process may be ahead */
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

gboolean wp_sqlite_files_save(const WpSqliteFiles *files, sqlite3 *db, GError **error) {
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
