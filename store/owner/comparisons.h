/* store/owner/comparisons.h: live comparisons, running and past. The log announces a start or a stop. */
#pragma once
#include "core/insight/comparison.h"
#include "store/store.h"

/* Takes the site, the percent and the goals from `plan`, and gives the new id. 0, with a usage error, if the
 * site has one running. */
gint64 wp_store_start_comparison(WpStore *store, const WpComparison *plan, GError **error);

/* Keeps its sums, and destroys the seed. */
gboolean wp_store_stop_comparison(WpStore *store, const WpComparison *running, GError **error);

/* The latest 100 WpComparison of a site, or with 0 of all: those that run, then the newest first. */
GPtrArray *wp_store_comparisons(WpStore *store, WpSiteId site, GError **error);
