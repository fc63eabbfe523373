/* store/pages/forgetting.h: removing every trace of pages, also while a server has the store open. */
#pragma once
#include "core/ids.h"
#include "store/store.h"

/* Removes the pages whose paths begin with `path` (or, with `only_it`, that page), and pages that are other
 * addresses of them, with their text, views and votes. A file keeps none of their bytes. */
gboolean wp_store_forget(WpStore *store, WpSiteId site, const char *path, gboolean only_it, guint *pages,
                         GError **error);
