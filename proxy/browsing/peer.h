/* proxy/browsing/peer.h: which of this machine's users is at the other end of a connection. */
#pragma once
#include <glib.h>

/* Whether that end of a TCP connection is open, and belongs to the user who runs this process. */
gboolean wp_peer_is_this_user(int fd);
