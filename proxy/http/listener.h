/* proxy/http/listener.h: a listening socket. */
#pragma once
#include "core/network.h"

typedef struct {
    int fd; /* non-blocking; -1 when closed */
    WpAddress address;
    guint16 port;
    gboolean is_wildcard;
} WpListener;

/* `text` is ADDRESS:PORT, and `option` names the option that gave it. Resolves without binding. */
gboolean wp_listener_parse(WpListener *listener, const char *text, const char *option, GError **error);
gboolean wp_listener_open(WpListener *listener, const char *text, const char *option, GError **error);
/* Another descriptor of the same socket. */
gboolean wp_listener_share(WpListener *listener, const WpListener *open, GError **error);
void wp_listener_close(WpListener *listener);

gboolean wp_listener_is_same(const WpListener *one, const WpListener *other);
/* Whether they differ, and yet cannot both be open. */
gboolean wp_listener_overlaps(const WpListener *one, const WpListener *other);

/* The address to open on this machine, such as "http://127.0.0.1:8080". */
char *wp_listener_origin(const WpListener *listener, const char *scheme);

/* Whether a connection to `destination` would arrive at this listener. */
gboolean wp_listener_is_at(const WpListener *listener, const struct sockaddr *destination);
