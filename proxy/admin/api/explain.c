#include "proxy/admin/api/routes.h"

const WpApiRoute wp_api_explain_routes[] = {{0}};
