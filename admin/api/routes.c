#include "admin/api/routes.h"

#include "admin/api/traffic/traffic.h"

const WpApiRoute *wp_api_find_route(const char *method, const char *name) {
    static const WpApiRoute traffic_routes[] = {
        {"GET", "sites", wp_api_sites},       {"GET", "overview", wp_api_overview},
        {"GET", "findings", wp_api_findings}, {"GET", "pages", wp_api_pages},
        {"GET", "page", wp_api_flows},        {0},
    };
    static const WpApiRoute *const lists[] = {
        traffic_routes,        wp_api_control_routes, wp_api_health_routes, wp_api_map_routes,
        wp_api_explain_routes, wp_api_tuning_routes,  wp_api_whatif_routes, wp_api_group_routes};
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const WpApiRoute *route = lists[i]; route->name; route++)
            if (g_str_equal(route->name, name) && (!method || g_str_equal(route->method, method)))
                return route;
    return NULL;
}
