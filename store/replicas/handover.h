/* store/replicas/handover.h: a server that stops while its store takes no writes leaves its actions in a
 * file, and the next server on that machine stages them. The file lies beside a SQLite store, and for
 * PostgreSQL in the user's data folder. */
#pragma once
#include "core/learn/action.h"
#include "store/store.h"

/* `location` is the store's, as it is shown. The actions are signed, and in the order of their monotonic
 * stamps. Gives the file's path. */
char *wp_handover_leave(const char *location, const GArray *actions, GError **error);

/* Stages what was left for this store, and deletes the files. */
gboolean wp_handover_take(WpStore *store, GError **error);
