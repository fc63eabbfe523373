/* store/upkeep.h: what takes data out of the store: retention and backups. Both work while a
 * server has the store open. */
#pragma once
#include "store/store.h"

/* Deletes some of the events that were stored more than this long ago and that the checkpoint covers.
 * *has_more says whether to call again. */
gboolean wp_store_expire_events(WpStore *store, guint retention_seconds, gboolean *has_more, GError **error);

/* A consistent copy without the visitor keys. Never replaces a file. */
gboolean wp_store_backup(WpStore *store, const char *file, GError **error);
