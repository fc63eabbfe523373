#include "proxy/http/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"

#define MOST_UNSENT_BYTES (128 * 1024)

typedef union {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
} SocketAddress;

static socklen_t length_of(const struct sockaddr *address) {
    return address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
}

static in_port_t *port_of(SocketAddress *address) {
    return address->any.sa_family == AF_INET ? &address->ipv4.sin_port : &address->ipv6.sin6_port;
}

static gboolean is_unspecified(const WpAddress *address) {
    char text[WP_ADDRESS_TEXT_SIZE];
    wp_address_format(address, text);
    return g_str_equal(text, "0.0.0.0") || g_str_equal(text, "::");
}

static gboolean resolve(WpListener *listener, SocketAddress *address, const char *text, const char *option,
                        GError **error) {
    g_autofree char *url = g_strconcat("tcp://", text, NULL);
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);
    if (!uri || g_uri_get_port(uri) < 0 || !*g_uri_get_host(uri) || *g_uri_get_path(uri))
        return wp_refuse(error, "%s \"%s\" is not ADDRESS:PORT; write it like 127.0.0.1:8080 or [::]:8080",
                         option, text);
    const char *host = g_str_equal(g_uri_get_host(uri), "localhost") ? "127.0.0.1" : g_uri_get_host(uri);
    struct addrinfo *found = NULL;
    int failure = getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure)
        return wp_refuse(error, "%s %s: %s; give one of this machine's addresses", option, text,
                         gai_strerror(failure));
    memcpy(address, found->ai_addr, length_of(found->ai_addr));
    freeaddrinfo(found);
    *listener = (WpListener){
        .fd = -1, .address = wp_address_from_socket(&address->any), .port = (guint16)g_uri_get_port(uri)};
    listener->is_wildcard = is_unspecified(&listener->address);
    *port_of(address) = htons(listener->port);
    return TRUE;
}

gboolean wp_listener_parse(WpListener *listener, const char *text, const char *option, GError **error) {
    SocketAddress address = {0};
    return resolve(listener, &address, text, option, error);
}

gboolean wp_listener_open(WpListener *listener, const char *text, const char *option, GError **error) {
    SocketAddress address = {0};
    if (!resolve(listener, &address, text, option, error))
        return FALSE;
    socklen_t length = length_of(&address.any);
    listener->fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener->fd < 0 || setsockopt(listener->fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener->fd, &address.any, length) != 0 || listen(listener->fd, SOMAXCONN) != 0 ||
        getsockname(listener->fd, &address.any, &length) != 0) {
        int failure = errno;
        wp_listener_close(listener);
        return wp_fail(error, "cannot listen on %s: %s; %s with %s ADDRESS:PORT", text, g_strerror(failure),
                       failure == EADDRINUSE ? "stop the program that has the port, or choose another"
                                             : "choose another address or a port above 1023",
                       option);
    }
    /* Connections inherit this. Otherwise each client that stops reading holds megabytes in the kernel. */
    setsockopt(listener->fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){MOST_UNSENT_BYTES}, sizeof(int));
    listener->port = ntohs(*port_of(&address));
    return TRUE;
}

gboolean wp_listener_share(WpListener *listener, const WpListener *open, GError **error) {
    *listener = *open;
    listener->fd = fcntl(open->fd, F_DUPFD_CLOEXEC, 0);
    return listener->fd >= 0 ||
           wp_fail(error, "cannot share a socket: %s; raise the limit on open files", g_strerror(errno));
}

gboolean wp_listener_is_same(const WpListener *one, const WpListener *other) {
    return one->port == other->port && memcmp(&one->address, &other->address, sizeof one->address) == 0;
}

gboolean wp_listener_overlaps(const WpListener *one, const WpListener *other) {
    return one->port == other->port && (one->is_wildcard || other->is_wildcard) &&
           !wp_listener_is_same(one, other);
}

void wp_listener_close(WpListener *listener) {
    if (listener->fd >= 0)
        close(listener->fd);
    listener->fd = -1;
}

char *wp_listener_origin(const WpListener *listener, const char *scheme) {
    char host[WP_ADDRESS_TEXT_SIZE] = "127.0.0.1";
    if (!listener->is_wildcard)
        wp_address_format(&listener->address, host);
    return g_uri_join(G_URI_FLAGS_NONE, scheme, NULL, host, listener->port, "", NULL, NULL);
}

/* Only one of this machine's own addresses can be bound. */
static gboolean is_local(SocketAddress address) {
    *port_of(&address) = 0;
    int probe = socket(address.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return TRUE;
    gboolean is_bound = bind(probe, &address.any, length_of(&address.any)) == 0;
    close(probe);
    return is_bound;
}

gboolean wp_listener_is_at(const WpListener *listener, const struct sockaddr *destination) {
    SocketAddress address = {0};
    memcpy(&address, destination, length_of(destination));
    if (ntohs(*port_of(&address)) != listener->port)
        return FALSE;
    WpAddress host = wp_address_from_socket(destination);
    return memcmp(&host, &listener->address, sizeof host) == 0 || is_unspecified(&host) ||
           (listener->is_wildcard && is_local(address));
}
