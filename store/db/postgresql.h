/* store/db/postgresql.h: a store in a PostgreSQL database.
 * Statements go down a pipeline, which is waited for only when rows are wanted, and rows are read as they
 * arrive. Any failure closes the connection, which rolls back; the next transaction opens another. */
#pragma once
#include "store/db/sql.h"

/* Makes `store` a connection to the database, whatever that holds. */
gboolean wp_postgresql_connect(WpStore *store, const char *url, GError **error);

/* Whether the last failure came from a missing database; or from that or a missing table. */
gboolean wp_postgresql_lacks_database(const WpStore *store);
gboolean wp_postgresql_lacks_something(const WpStore *store);
