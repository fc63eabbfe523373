/* store/db/sqlite.h: a store in one SQLite file. */
#pragma once
#include <sqlite3.h>

#include "store/db/sql.h"

/* Makes `store` a connection to an existing file, whatever that holds; with no path, to a temporary one. */
gboolean wp_sqlite_connect(WpStore *store, const char *path, GError **error);

/* Sets up a connection to what is known to be a store. */
void wp_sqlite_configure(WpStore *store);

/* The room that the write-ahead log keeps. Growing it is slow, but deleted rows linger in what goes unused.
 */
void wp_sqlite_size_journal(WpStore *store, gboolean is_large);

/* From now on nothing is written to a file that was deleted, renamed or replaced, and the connection goes
 * over to the copy that wp_sqlite_rescue makes of it, in any process. */
void wp_sqlite_watch_place(WpStore *store);
/* Outside a transaction. Fails as a statement does if the file is lost and has no copy yet. */
void wp_sqlite_check_place(WpStore *store);
gboolean wp_sqlite_rescue(WpStore *store, GError **error);

/* For what only SQLite has. The store must be one of this driver's; NULL rows give NULL. */
sqlite3 *wp_sqlite_handle(const WpStore *store);
sqlite3_stmt *wp_sqlite_statement(WpRows *rows);
/* The next row of a table with AUTOINCREMENT gets the id after `last`. */
void wp_sqlite_set_counter(WpStore *store, const char *table, gint64 last);
