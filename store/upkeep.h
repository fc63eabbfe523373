/* store/upkeep.h: what takes data out of the store: retention, forgetting and backups. All work while a
 * server has the store open. */
#pragma once
#include "core/ids.h"
#include "store/store.h"

/* Deletes some of the events that were stored more than this long ago and that the checkpoint covers.
 * *has_more says whether to call again. */
gboolean wp_store_expire_events(WpStore *store, guint retention_seconds, gboolean *has_more, GError **error);

/* Removes the pages whose paths begin with `path` (or, with `only_it`, that page), and pages that are other
 * addresses of them, with their text, views and votes. The file keeps none of their bytes. */
gboolean wp_store_forget(WpStore *store, WpSiteId site, const char *path, gboolean only_it, guint *pages,
                         GError **error);

/* A consistent copy without the visitor keys. Never replaces a file. */
gboolean wp_store_backup(WpStore *store, const char *file, GError **error);
