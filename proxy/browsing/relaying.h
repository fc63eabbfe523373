/* proxy/browsing/relaying.h: what browse changes in the relay. Without browse, each call has no effect. */
#pragma once
#include "proxy/loop/exchange.h"

/* Whether this origin gets no panel or endpoints, and nothing of it is recorded. */
gboolean wp_browsing_ignores(const WpProxy *proxy, const char *origin);

/* Once a transfer has connected, and before it sends the request: NULL if it may, else the reason. */
const char *wp_browsing_refusal(const WpExchange *exchange, const WpTransfer *transfer);

/* After a transfer that brought no answer. If its TLS failed, the browser is sent to try for itself through a
 * tunnel: it may know the authority, fetch a missing certificate, warn, or fall back to HTTP. TRUE if that
 * reply was made. */
gboolean wp_browsing_hand_back(WpExchange *exchange, const WpTransfer *transfer, CURLcode result);

/* Ends the host's opened connections, or else its tunnels, so that the browser asks afresh. For any thread.
 */
void wp_browsing_reconnect(const WpLoop *loop, const char *host, gboolean is_now_tunnelled);
