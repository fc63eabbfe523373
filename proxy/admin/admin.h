/* proxy/admin.h: the admin address, on a thread of its own. */
#pragma once
#include <microhttpd.h>

#include "proxy/proxy.h"

/* Serves on a copy of proxy->admin's socket until MHD_stop_daemon. NULL if it cannot start. */
struct MHD_Daemon *wp_admin_start(const WpProxy *proxy);
