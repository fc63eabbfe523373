#include "proxy/admin/api/routes.h"

const WpApiRoute wp_api_whatif_routes[] = {{0}};
