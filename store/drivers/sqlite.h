/* store/drivers/sqlite.h: a store in one SQLite file. */
#pragma once
#include <sqlite3.h>

#include "store/sql.h"

/* Makes `store` a connection to an existing file, whatever that holds; with no path, to a temporary one. */
gboolean wp_sqlite_connect(WpStore *store, const char *path, GError **error);

/* For what only SQLite has. The store must be one of this driver's; NULL rows give NULL. */
sqlite3 *wp_sqlite_handle(const WpStore *store);
sqlite3_stmt *wp_sqlite_statement(WpRows *rows);
