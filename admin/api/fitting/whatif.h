/* admin/api/fitting/whatif.h: advice on new links, and acting on it. docs/whatif.md has the bodies and
 * answers. Neither needs a proxy. */
#pragma once
#include "admin/api/call.h"

json_t *wp_api_whatif(const WpApiCall *call, GError **error);
json_t *wp_api_apply_whatif(const WpApiCall *call, GError **error);
