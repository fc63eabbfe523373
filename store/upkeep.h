/* store/upkeep.h: retention. It works while a server has the store open. */
#pragma once
#include "store/store.h"

/* Deletes some of the events that were stored more than this long ago and that the checkpoint covers.
 * *has_more says whether to call again. */
gboolean wp_store_expire_events(WpStore *store, guint retention_seconds, gboolean *has_more, GError **error);
