/* store/drivers/sqlite_files.h: noticing that an open store's files were deleted, renamed or replaced, and
 * saving the store then. For store/drivers/sqlite.c alone.
 *
 * The lost files stay open, so all is still there, and all who have them open still share them. One copies
 * the store, and leaves the copy's path in the lost log, where the others find it. */
#pragma once
#include <glib.h>
#include <sqlite3.h>

typedef struct WpSqliteFiles WpSqliteFiles;

/* NULL unless `db` has a write-ahead log open. */
WpSqliteFiles *wp_sqlite_files_new(sqlite3 *db);
void wp_sqlite_files_free(WpSqliteFiles *files);

gboolean wp_sqlite_files_are_in_place(const WpSqliteFiles *files);

/* The path of the copy that has taken over, or NULL. */
char *wp_sqlite_files_find_copy(sqlite3 *db);

/* Makes that copy: at the store's path, or beside it if another file has taken that. Nobody may begin to
 * write to `db` any more. */
gboolean wp_sqlite_files_save(const WpSqliteFiles *files, sqlite3 *db, GError **error);
