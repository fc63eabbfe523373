/* store/schema.h: the tables, the migrations, and the mark by which a store and its format are known.
 *
 * In store/schema/, the files N-NAME.sql lead from format N - 1 to format N; those without a number make
 * format 1. A new store is made by all of them, so it never differs from a migrated one.
 *
 * They are written for SQLite, with types in capitals, and are translated for PostgreSQL. NAME.sqlite.sql and
 * NAME.postgresql.sql are for that database alone, and run as they are, after the rest of their format. */
#pragma once
#include "store/store.h"

#define WP_STORE_FORMAT 2

/* Makes the tables of that format if the database is empty. Several processes may try at once. */
gboolean wp_schema_create(WpStore *store, int format, GError **error);

/* FALSE after a failure too, which stays with the store. */
gboolean wp_schema_is_empty(WpStore *store);

/* Sets store->format. Refuses what is not a store, or is of a later format. Writes nothing. */
gboolean wp_schema_check(WpStore *store, GError **error);

/* Brings a checked store to WP_STORE_FORMAT, in one transaction. Several processes may try at once. */
gboolean wp_schema_migrate(WpStore *store, GError **error);
