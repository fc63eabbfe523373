/* proxy/relay/relay.h: passes a request to the origin and its answer to the reader, each piece as it
 * comes, with back-pressure both ways. */
#pragma once
#include "proxy/loop/exchange.h"

/* For a WebSocket handshake, the origin is asked to upgrade, but only a refusal can be relayed. */
void wp_relay_begin(WpExchange *exchange);
