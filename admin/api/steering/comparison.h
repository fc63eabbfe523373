/* admin/api/steering/comparison.h: the live comparison's calls. docs/comparison.md has the answers. */
#pragma once
#include "admin/api/call.h"

/* `summary` is one sentence on the running or else the latest comparison; null if there never was one. It
 * needs no proxy, and takes only the site from the period. */
json_t *wp_api_comparison(const WpApiCall *call, GError **error);

json_t *wp_api_start_comparison(const WpApiCall *call, GError **error);
json_t *wp_api_stop_comparison(const WpApiCall *call, GError **error);
