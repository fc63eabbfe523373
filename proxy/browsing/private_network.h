/* proxy/browsing/private_network.h: keeps public sites' pages from reaching this machine and the user's own
 * network. A browser does that itself, but behind a proxy it cannot see where a name leads. */
#pragma once
#include "proxy/browsing/hosts.h"
#include "proxy/http/message.h"

/* Notes that a request for `origin` has led to `address`. NULL if it may be sent there, else the reason. */
const char *wp_private_network_refusal(WpHosts *hosts, const WpRequest *request, const char *origin,
                                       const WpAddress *address);
