/* store/missing.h: the addresses that broken links lead to. */
#pragma once
#include "store/store.h"

/* In full. NULL, and no error, for one that has been forgotten. */
char *wp_store_missing_address(WpStore *store, guint32 number, GError **error);
