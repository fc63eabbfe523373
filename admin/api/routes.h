/* admin/api/routes.h: every call of the owner's API. */
#pragma once
#include "admin/api/call.h"

/* Each list stands beside its answers. */
extern const WpApiRoute wp_api_control_routes[], wp_api_health_routes[], wp_api_map_routes[],
    wp_api_explain_routes[], wp_api_tuning_routes[], wp_api_whatif_routes[], wp_api_group_routes[];

/* NULL if there is none. A NULL method finds any. */
const WpApiRoute *wp_api_find_route(const char *method, const char *name);
