/* proxy/forward/forward.h: routes a forward proxy's requests: who may use it, which host they ask for, and
 * its own pages. */
#pragma once
#include "proxy/context/context.h"

#define WP_PAC_PATH "/proxy.pac"

void wp_forward_route(WpExchange *exchange);
