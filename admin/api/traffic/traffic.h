/* admin/api/traffic/traffic.h: the answers about what readers did. */
#pragma once
#include "admin/api/call.h"

json_t *wp_api_sites(const WpApiCall *call, GError **error);
json_t *wp_api_overview(const WpApiCall *call, GError **error);
json_t *wp_api_pages(const WpApiCall *call, GError **error);
json_t *wp_api_flows(const WpApiCall *call, GError **error);
json_t *wp_api_findings(const WpApiCall *call, GError **error);

/* {"page", "views", "entries", "stops", "bounces", "reading_seconds"} */
json_t *wp_api_page_traffic(const WpApiCall *call, const WpTraffic *traffic, WpPageId page);
