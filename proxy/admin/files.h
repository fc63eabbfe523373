/* proxy/admin/files.h: the dashboard's static files, which are compiled in from templates/dashboard/. */
#pragma once
#include <microhttpd.h>

/* NULL if there is no such file. */
struct MHD_Response *wp_dashboard_file(const char *name);
