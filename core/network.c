#include "core/network.h"

#include <arpa/inet.h>
#include <string.h>

#include "core/error.h"

#define MAPPED_BITS 96

typedef struct {
    WpAddress address;
    guint bits;
} Network;

struct WpNetworks {
    guint count;
    Network items[];
};

static WpAddress from_ipv4(const void *four_bytes) {
    WpAddress address = {{[10] = 0xff, [11] = 0xff}};
    memcpy(address.bytes + 12, four_bytes, 4);
    return address;
}

static gboolean is_ipv4(const WpAddress *address) {
    static const guint8 mapped[12] = {[10] = 0xff, [11] = 0xff};
    return memcmp(address->bytes, mapped, sizeof mapped) == 0;
}

WpAddress wp_address_from_socket(const struct sockaddr *socket_address) {
    WpAddress address = {0};
    if (socket_address->sa_family == AF_INET)
        address = from_ipv4(&((const struct sockaddr_in *)socket_address)->sin_addr);
    else if (socket_address->sa_family == AF_INET6)
        memcpy(address.bytes, &((const struct sockaddr_in6 *)socket_address)->sin6_addr, 16);
    return address;
}

gboolean wp_address_parse(WpAddress *address, const char *text) {
    char host[WP_ADDRESS_TEXT_SIZE + 8];
    gboolean bracketed = *text == '[';
    if (g_strlcpy(host, text + bracketed, sizeof host) >= sizeof host)
        return FALSE;
    char *colon = strchr(host, ':');
    if (bracketed)
        host[strcspn(host, "]")] = '\0';
    else if (colon && !strchr(colon + 1, ':'))
        *colon = '\0';
    struct in_addr ipv4;
    if (inet_pton(AF_INET, host, &ipv4) == 1) {
        *address = from_ipv4(&ipv4);
        return TRUE;
    }
    return inet_pton(AF_INET6, host, address->bytes) == 1;
}

void wp_address_format(const WpAddress *address, char text[WP_ADDRESS_TEXT_SIZE]) {
    if (is_ipv4(address))
        inet_ntop(AF_INET, address->bytes + 12, text, WP_ADDRESS_TEXT_SIZE);
    else
        inet_ntop(AF_INET6, address->bytes, text, WP_ADDRESS_TEXT_SIZE);
}

static gboolean any_contains(const Network *networks, gsize count, const WpAddress *address) {
    for (const Network *network = networks; network < networks + count; network++) {
        guint whole = network->bits / 8;
        guint rest = network->bits % 8;
        if (memcmp(network->address.bytes, address->bytes, whole) == 0 &&
            (rest == 0 || (network->address.bytes[whole] ^ address->bytes[whole]) >> (8 - rest) == 0))
            return TRUE;
    }
    return FALSE;
}

#define IPV4(a, b, c, bits)                                                                                  \
    { {{[10] = 0xff, 0xff, a, b, c}}, MAPPED_BITS + (bits) }

gboolean wp_address_is_loopback(const WpAddress *address) {
    static const Network loopback[] = {IPV4(127, 0, 0, 8), {{{[15] = 1}}, 128}};
    return any_contains(loopback, G_N_ELEMENTS(loopback), address);
}

gboolean wp_address_is_link_local(const WpAddress *address) {
    static const Network link_local[] = {IPV4(169, 254, 0, 16), {{{0xfe, 0x80}}, 10}};
    return any_contains(link_local, G_N_ELEMENTS(link_local), address);
}

gboolean wp_address_is_internal(const WpAddress *address) {
    static const Network internal[] = {
        IPV4(0, 0, 0, 8),      IPV4(10, 0, 0, 8),    IPV4(100, 64, 0, 10), IPV4(127, 0, 0, 8),
        IPV4(169, 254, 0, 16), IPV4(172, 16, 0, 12), IPV4(192, 0, 0, 24),  IPV4(192, 168, 0, 16),
        IPV4(198, 18, 0, 15),  IPV4(224, 0, 0, 3),
    };
    static const Network nat64 = {{{0x00, 0x64, 0xff, 0x9b}}, 96};
    static const Network six_to_four = {{{0x20, 0x02}}, 16};
    static const Network global_unicast = {{{0x20}}, 3};
    WpAddress ipv4 = *address;
    if (any_contains(&nat64, 1, address))
        ipv4 = from_ipv4(address->bytes + 12);
    else if (any_contains(&six_to_four, 1, address))
        ipv4 = from_ipv4(address->bytes + 2);
    else if (!is_ipv4(address))
        return !any_contains(&global_unicast, 1, address);
    return any_contains(internal, G_N_ELEMENTS(internal), &ipv4);
}

static gboolean parse_network(Network *network, const char *item) {
    g_auto(GStrv) parts = g_strsplit(item, "/", 2);
    if (!parts[0] || !g_hostname_is_ip_address(parts[0]) || !wp_address_parse(&network->address, parts[0]))
        return FALSE;
    guint offset = strchr(parts[0], ':') ? 0 : MAPPED_BITS;
    guint64 bits = 128 - offset;
    if (parts[1] && !g_ascii_string_to_unsigned(parts[1], 10, 0, 128 - offset, &bits, NULL))
        return FALSE;
    network->bits = offset + (guint)bits;
    return TRUE;
}

WpNetworks *wp_networks_parse(const char *const *items, GError **error) {
    guint count = g_strv_length((char **)items);
    g_autoptr(WpNetworks) networks = g_malloc0(sizeof *networks + count * sizeof(Network));
    networks->count = count;
    for (guint i = 0; i < count; i++)
        if (!parse_network(&networks->items[i], items[i])) {
            g_set_error(error, WP_ERROR, WP_ERROR_USAGE,
                        "\"%s\" is not a network; write it like 10.0.0.0/8 or ::1", items[i]);
            return NULL;
        }
    return g_steal_pointer(&networks);
}

void wp_networks_free(WpNetworks *networks) {
    g_free(networks);
}

gboolean wp_networks_contain(const WpNetworks *networks, const WpAddress *address) {
    return any_contains(networks->items, networks->count, address);
}

gboolean wp_networks_are_same(const WpNetworks *one, const WpNetworks *other) {
    return one->count == other->count && memcmp(one->items, other->items, one->count * sizeof(Network)) == 0;
}

gboolean wp_networks_are_empty(const WpNetworks *networks) {
    return networks->count == 0;
}
