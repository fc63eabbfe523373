/* store/pages/missing.h: the addresses that broken links lead to. */
#pragma once
#include "core/learn/action.h"
#include "core/url.h"
#include "store/store.h"

/* In full. NULL, and no error, for one that has been forgotten. */
char *wp_store_missing_address(WpStore *store, guint32 number, GError **error);

/* For the files in store/, inside a transaction: makes `event`, which has its time and visitor, tell that a
 * link on the page `from` led to `address`, and appends it. Nothing is stored unless that page is known and
 * of the same site. */
void wp_missing_append(WpStore *store, WpEvent event, WpPageId from, const WpUrl *address);
