/* store/staging.h: where replicas' actions wait until they can enter the log in the order in which they
 * happened. Times are microseconds by the database's clock. */
#pragma once
#include "core/learn/action.h"
#include "store/store.h"

/* A server that stops while its store takes no writes leaves its actions in a
 * file, and the next server on that machine stages them. The file lies beside a SQLite store, and for
 * PostgreSQL in the user's data folder. */

/* `location` is the store's, as it is shown. The actions are signed, and in the order of their monotonic
 * stamps. Gives the file's path. */
char *wp_handover_leave(const char *location, const GArray *actions, GError **error);

/* Stages what was left for this store, and deletes the files. */
gboolean wp_handover_take(WpStore *store, GError **error);

/* The rest is for the files in store/ alone, inside a writing transaction. */

/* A replica is given up on after so long. */
#define WP_SILENCE (3 * G_TIME_SPAN_SECOND)

/* The actions are signed, and in the order of their stamps. Their clients are left out. */
void wp_staging_put(WpStore *store, const WpAction *actions, guint count, gint64 clock_offset);

/* Moves the earliest of those up to `through` into the empty `taken`, in order. TRUE if more may be due. */
gboolean wp_staging_take(WpStore *store, gint64 through, gint64 now, GArray *taken);

/* Drops what names a page of the site under `path`, or with `only_it` at `path`. */
void wp_staging_forget(WpStore *store, WpSiteId site, const char *path, gboolean only_it);
