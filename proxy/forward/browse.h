/* proxy/forward/browse.h: what the browse command changes in a forward proxy. */
#pragma once
#include "proxy/context/context.h"
#include "site/hosts.h"

/* Whether the other end of a TCP connection is open, and belongs to the user who runs this process. */
gboolean wp_peer_is_this_user(int fd);

/* Keeps public sites' pages from reaching this machine and the user's own network. A browser does that
 * itself, but behind a proxy it cannot see where a name leads. Notes that a request for `origin` has led to
 * `address`, and gives NULL if it may be sent there, else the reason. */
const char *wp_private_network_refusal(WpHosts *hosts, const WpRequest *request, const char *origin,
                                       const WpAddress *address);

/* Without browse, the next two have no effect. */

/* Once a transfer has connected, and before it sends the request: NULL if it may, else the reason. */
const char *wp_browsing_refusal(const WpExchange *exchange, const WpTransfer *transfer);

/* After a transfer that brought no response. If its TLS failed, the browser is sent to try for itself through
 * a tunnel: it may know the authority, fetch a missing certificate, warn, or fall back to HTTP. TRUE if that
 * reply was made. */
gboolean wp_browsing_hand_back(WpExchange *exchange, const WpTransfer *transfer, CURLcode result);

/* Ends the host's opened connections, or else its tunnels, so that the browser asks afresh. For any thread.
 */
void wp_browsing_reconnect(const WpLoop *loop, const char *host, gboolean is_now_tunnelled);
