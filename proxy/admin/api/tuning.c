#include "proxy/admin/api/routes.h"

const WpApiRoute wp_api_tuning_routes[] = {{0}};
