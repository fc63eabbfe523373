/* store/replicas/staging.h: where replicas' actions wait until they can enter the log in the order in which
 * they happened. For the files in store/ alone, inside a writing transaction. Times are microseconds by the
 * database's clock. */
#pragma once
#include "core/learn/action.h"
#include "store/sql.h"

/* As they are staged; these two need no transaction. */
GBytes *wp_actions_pack(const WpAction *actions, guint count, gint64 clock_offset);
void wp_actions_unpack(GBytes *bytes, GArray *actions);

/* The actions are signed, and in the order of their stamps. Their clients are left out. */
void wp_staging_put(WpStore *store, const WpAction *actions, guint count, gint64 clock_offset);

/* Moves the earliest of those up to `through` into the empty `taken`, in order. TRUE if more may be due. */
gboolean wp_staging_take(WpStore *store, gint64 through, gint64 now, GArray *taken);

/* Drops what names a page of the site under `path`, or with `only_it` at `path`. */
void wp_staging_forget(WpStore *store, WpSiteId site, const char *path, gboolean only_it);
