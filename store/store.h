/* store/store.h: one connection to the database.
 * Threads: one at a time; each thread opens its own. Any number of processes may share a store.
 * Errors:  a call that fails has changed nothing, and may be tried again. */
#pragma once
#include <glib.h>

typedef struct WpStore WpStore;

typedef enum {
    WP_STORE_EXISTING,
    WP_STORE_CREATE, /* a missing or empty file becomes a store; any other file is refused */
} WpStoreOpening;

WpStore *wp_store_open(const char *location, WpStoreOpening opening, GError **error);
void wp_store_close(WpStore *store);

/* Reads the whole store and reports the first damage. */
gboolean wp_store_check(WpStore *store, GError **error);

/* For a connection that lives long and reads little: the system's cache of the file serves it nearly as well.
 */
void wp_store_keep_small_cache(WpStore *store);

/* Pages past this number are neither stored nor learned from. */
void wp_store_limit_pages(WpStore *store, guint pages);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpStore, wp_store_close)
