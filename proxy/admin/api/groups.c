#include "proxy/admin/api/routes.h"

const WpApiRoute wp_api_group_routes[] = {{0}};
