#include "proxy/admin/api/routes.h"

const WpApiRoute wp_api_health_routes[] = {{0}};
