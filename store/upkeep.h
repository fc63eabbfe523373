/* store/upkeep.h: retention, and mending what a wrong clock has left. It works while a server has the store
 * open. */
#pragma once
#include "store/store.h"

/* A server calls wp_store_expire this often, so that store/clock.h sees no jump. */
#define WP_UPKEEP_SECONDS 600

/* Deletes the searches, missing addresses and import keys that were stored more than this long ago, and some
 * of such events that the checkpoint covers; with 0, nothing. *has_more says whether to call again. */
gboolean wp_store_expire(WpStore *store, guint retention_seconds, gboolean *has_more, GError **error);
