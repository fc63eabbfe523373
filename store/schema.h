/* store/schema.h: the tables, and the mark by which a store and its format are known.
 *
 * The files in store/schema/ are written for SQLite, with types in capitals, and are translated for
 * PostgreSQL. NAME.sqlite.sql and NAME.postgresql.sql are for that database alone, and run as they are, after
 * the rest. */
#pragma once
#include "store/store.h"

/* Makes the tables if the database is empty. Several processes may try at once. */
gboolean wp_schema_create(WpStore *store, GError **error);

/* FALSE after a failure too, which stays with the store. */
gboolean wp_schema_is_empty(WpStore *store);

/* Refuses what is not a store, or is of another format. Writes nothing. */
gboolean wp_schema_check(WpStore *store, GError **error);
