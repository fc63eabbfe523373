/* core/network.h: client and destination addresses, and lists of networks.
 * Threads: a list is read-only once parsed. */
#pragma once
#include <glib.h>
#include <sys/socket.h>

typedef struct {
    guint8 bytes[16]; /* IPv6; IPv4 in its mapped form, so that one address has one spelling */
} WpAddress;

typedef struct WpNetworks WpNetworks;

#define WP_ADDRESS_TEXT_SIZE 46

WpAddress wp_address_from_socket(const struct sockaddr *socket_address);
/* Takes "192.0.2.1", "2001:db8::1", and either with a port. */
G_GNUC_WARN_UNUSED_RESULT gboolean wp_address_parse(WpAddress *address, const char *text);
void wp_address_format(const WpAddress *address, char text[WP_ADDRESS_TEXT_SIZE]);
gboolean wp_address_is_loopback(const WpAddress *address);
gboolean wp_address_is_link_local(const WpAddress *address);
/* Loopback, private, link-local or otherwise not on the public internet. */
gboolean wp_address_is_internal(const WpAddress *address);

/* Each item is an address or a network such as "10.0.0.0/8". */
WpNetworks *wp_networks_parse(const char *const *items, GError **error);
void wp_networks_free(WpNetworks *networks);
gboolean wp_networks_contain(const WpNetworks *networks, const WpAddress *address);
gboolean wp_networks_are_same(const WpNetworks *one, const WpNetworks *other);
gboolean wp_networks_are_empty(const WpNetworks *networks);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpNetworks, wp_networks_free)
