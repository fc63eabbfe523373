/* store/rescue.h: going on when a server's store has been taken away.
 *
 * A file that was deleted, renamed or replaced is saved whole: see store/db/sqlite.h. Of a
 * database that was dropped only the map is left, which is written to a new file. */
#pragma once
#include "store/follower.h"

/* Fails if the store's file is no longer in its place. */
gboolean wp_store_check_place(WpStore *store, GError **error);

/* Does nothing unless the store is lost. Then it is saved, and the connection leads to what was saved.
 * `follower` may be NULL. */
gboolean wp_store_rescue(WpStore *store, const WpFollower *follower, GError **error);

typedef struct {
    guint count;           /* how often this connection has gone over to a rescued store */
    gboolean is_displaced; /* to one that is not where --db says */
} WpRescues;

WpRescues wp_store_rescues(const WpStore *store);
