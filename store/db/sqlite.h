/* store/db/sqlite.h: noticing that an open store's files were deleted, renamed or replaced, and
 * saving the store then. For store/db/sqlite.c alone.
 *
 * The lost files stay open, so all is still there, and all who have them open still share them. One copies
 * the store, and leaves the copy's path in the lost log, where the others find it. */
#pragma once
#include <glib.h>
#include <sqlite3.h>

#include "store/db/sql.h"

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

/* A store in one SQLite file. */

/* Makes `store` a connection to an existing file, whatever that holds; with no path, to a temporary one. */
gboolean wp_sqlite_connect(WpStore *store, const char *path, GError **error);

/* Sets up a connection to what is known to be a store. */
void wp_sqlite_configure(WpStore *store);

/* From now on nothing is written to a file that was deleted, renamed or replaced, and the connection goes
 * over to the copy that wp_sqlite_rescue makes of it, in any process. */
void wp_sqlite_watch_place(WpStore *store);
/* Outside a transaction. Fails as a statement does if the file is lost and has no copy yet. */
void wp_sqlite_check_place(WpStore *store);
gboolean wp_sqlite_rescue(WpStore *store, GError **error);

/* For what only SQLite has. The store must be one of this driver's; NULL rows give NULL. */
sqlite3 *wp_sqlite_handle(const WpStore *store);
sqlite3_stmt *wp_sqlite_statement(WpRows *rows);
