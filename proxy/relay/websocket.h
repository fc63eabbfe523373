/* proxy/relay/websocket.h: passes a WebSocket handshake on, and then tunnels the connection. libcurl cannot
 * give up a connection after a request of its own, so the handshake is written here. */
#pragma once
#include "proxy/relay/headers.h"

gboolean wp_websocket_is_asked(const WpRequest *request);

/* The hop-by-hop headers that ask for the upgrade. */
void wp_websocket_headers(WpOnHeader on_header, void *data);

/* If the origin does not upgrade, `on_refusal` must relay the request. */
void wp_websocket_begin(WpExchange *exchange, void (*on_refusal)(WpExchange *exchange));
