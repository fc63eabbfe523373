/* admin/access/guard.h: keeps other sites from using the owner's browser, which sends the password with
 * whatever request they make it send. */
#pragma once
#include "proxy/http/reply.h"

#include "proxy/http/message.h"
#include "site/settings.h"

/* Status 0 if the request may go on to sign in. */
WpFault wp_guard_check(const WpSettings *settings, struct MHD_Connection *connection, const char *method,
                       const char *path);

/* Adds the headers that every answer of the admin address has. */
void wp_guard_protect(WpReply *response);
