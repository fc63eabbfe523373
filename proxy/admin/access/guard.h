/* proxy/admin/access/guard.h: keeps other sites from using the owner's browser, which sends the password with
 * whatever request they make it send. */
#pragma once
#include <microhttpd.h>

#include "proxy/http/request.h"
#include "proxy/settings.h"

/* Status 0 if the request may go on to sign in. */
WpFault wp_guard_check(const WpSettings *settings, struct MHD_Connection *connection, const char *method,
                       const char *path);

/* Adds the headers that every answer of the admin address has. */
void wp_guard_protect(struct MHD_Response *response);
