/* proxy/http/tunnel.h: passes bytes both ways between a client's socket and an upstream connection,
 * untouched, until both have finished. It holds memory only while one side is slower than the other.
 * Threads: the loop's own. */
#pragma once
#include "proxy/http/loop.h"

typedef struct {
    int client;                          /* a socket */
    WpTransfer *upstream;                /* connect-only, and connected */
    const void *from_client, *to_client; /* bytes that were read along with the handshake; copied */
    gsize from_client_length, to_client_length;
    void (*close_client)(void *data); /* NULL: close the socket */
    void *data;
    const char *origin; /* of a CONNECT, or NULL; copied */
} WpTunnelPlan;

/* Takes both ends. */
void wp_tunnel_open(WpLoop *loop, const WpTunnelPlan *plan);

/* The tunnels to these origins are closed as soon as they fall quiet. */
void wp_tunnels_end(WpLoop *loop, WpOriginTest is_meant, const void *data);

/* Closes tunnels that have been quiet for too long. */
void wp_tunnels_tick(WpLoop *loop);
