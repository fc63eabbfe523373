#include "proxy/admin/api/routes.h"

const WpApiRoute wp_api_map_routes[] = {{0}};
