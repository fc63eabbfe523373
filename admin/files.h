/* admin/files.h: the dashboard's static files, which are compiled in from templates/dashboard/. */
#pragma once
#include "proxy/http/reply.h"

/* NULL if there is no such file. */
WpReply *wp_dashboard_file(const char *name);
