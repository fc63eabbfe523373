#include "proxy/admin/api/routes.h"

const WpApiRoute wp_api_control_routes[] = {{0}};
