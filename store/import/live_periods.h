/* store/import/live_periods.h: when a proxy was recording a site's readers, so that an import of the same
 * hours does not count them again. */
#pragma once
#include "core/learn/action.h"
#include "core/map/map.h"
#include "store/store.h"

typedef struct {
    gint64 first, last; /* Unix milliseconds */
} WpLivePeriod;

/* For the files in store/ alone, inside the transaction that appends these actions. */
void wp_live_periods_extend(WpStore *store, const WpMap *map, const WpAction *actions, guint count);

/* An array of WpLivePeriod, in order and apart; NULL on an error. */
GArray *wp_store_live_periods(WpStore *store, WpSiteId site, GError **error);

gboolean wp_live_periods_cover(const GArray *periods, gint64 time);
