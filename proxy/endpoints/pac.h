/* proxy/endpoints/pac.h: forward mode's proxy auto-configuration file. */
#pragma once
#include "proxy/loop/exchange.h"

#define WP_PAC_PATH "/proxy.pac"

/* For a request sent straight to the proxy: the file names the address that was asked. */
void wp_pac_endpoint(WpExchange *exchange);
