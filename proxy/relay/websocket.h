/* proxy/relay/websocket.h: passes a WebSocket handshake on, and then tunnels the connection. libcurl cannot
 * give up a connection after a request of its own, so the handshake is written here. */
#pragma once
#include "proxy/relay/outbound.h"

gboolean wp_websocket_is_asked(const WpRequest *request);

/* The hop-by-hop fields that ask for the upgrade. */
void wp_websocket_fields(WpOnField on_field, void *data);

void wp_websocket_begin(WpExchange *exchange);
