/* proxy/relay/relay.h: passes a request to the origin and its response to the reader, each piece as it comes,
 * with back-pressure both ways. */
#pragma once
#include "proxy/context/context.h"

/* The context has its site, rules and upstream. */
void wp_relay_begin(WpExchange *exchange);
