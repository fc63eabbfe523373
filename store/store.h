/* store/store.h: one connection to the database.
 * Threads: one at a time; each thread opens its own. Any number of processes may share a store.
 * Errors:  a call that fails has changed nothing, and may be tried again. The one exception is a
 *          connection to PostgreSQL that is lost while it commits: then all may have been stored. */
#pragma once
#include <glib.h>

typedef struct WpStore WpStore;

typedef enum {
    WP_STORE_EXISTING,
    WP_STORE_CREATE,   /* a missing or empty file, or an empty database, becomes a store */
    WP_STORE_AS_IT_IS, /* an existing one, whose format may be an earlier one */
} WpStoreOpening;

/* `location` is what --db names: a file, or a PostgreSQL URL. What holds anything but a store is refused,
 * untouched. One of an earlier format is migrated, unless it is opened as it is. */
WpStore *wp_store_open(const char *location, WpStoreOpening opening, GError **error);
void wp_store_close(WpStore *store);

/* Its location, fit to be shown. */
const char *wp_store_name(const WpStore *store);

/* Whether there is anything to open. It is an error if a database cannot be asked. */
gboolean wp_store_exists(const char *location, gboolean *exists, GError **error);

/* Reads the whole store and reports the first damage. */
gboolean wp_store_check(WpStore *store, GError **error);

/* For a connection that lives long and reads little: the system's file cache serves it nearly as well. */
void wp_store_keep_small_cache(WpStore *store);

/* Each writing transaction first asks `may_write`, which may run statements, and fails if it says no. */
void wp_store_guard_writes(WpStore *store, gboolean (*may_write)(void *data), void *data);

/* Pages past this number are neither stored nor learned from. */
void wp_store_limit_pages(WpStore *store, guint pages);

/* Whether a location is written as a URL, of whatever scheme. A mistyped one and libpq's "host=..." count
 * too, to be refused: as a file's name, they would show their password. */
gboolean wp_location_is_url(const char *location);

/* The location as valid UTF-8 and without any password: the only form that may be printed. */
char *wp_location_shown(const char *location);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpStore, wp_store_close)

/* The rest is for the files in store/ alone. */

/* As WP_STORE_CREATE, but a new store gets this format, and none is migrated. */
WpStore *wp_store_create(const char *location, int format, GError **error);
/* A temporary SQLite database with nothing in it, which bears the name of `original` and goes
 * with its connection. */
WpStore *wp_store_open_temporary(const WpStore *original, GError **error);

#define WP_STORE_FORMAT 2

/* Makes the tables of that format if the database is empty. Several processes may try at once. */
gboolean wp_schema_create(WpStore *store, int format, GError **error);

/* FALSE after a failure too, which stays with the store. */
gboolean wp_schema_is_empty(WpStore *store);

/* Sets store->format. Refuses what is not a store, or is of a later format. Writes nothing. */
gboolean wp_schema_check(WpStore *store, GError **error);

/* Brings a checked store to WP_STORE_FORMAT, in one transaction. Several processes may try at once. */
gboolean wp_schema_migrate(WpStore *store, GError **error);
