/* cli/reloading.h: what SIGHUP does to a running server. */
#pragma once
#include "cli/call.h"
#include "proxy/server.h"

/* Opens the access log and the certificate again, reads the call's settings again, and has the server take
 * up any that changed. Trouble goes to the log, and leaves the old settings in force. */
void wp_reload(const WpCall *call, WpServer *server);
