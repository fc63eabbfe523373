#include "proxy/admission.h"

#include <sodium.h>

/* Each trusted proxy appends the address that it heard from, so read from the right until a stranger. */
void wp_admission_identify(WpExchange *exchange) {
    const WpNetworks *trusted = exchange->proxy->settings->server.trusted_proxies;
    exchange->client = exchange->connection->peer;
    exchange->is_from_trusted_proxy = wp_networks_contain(trusted, &exchange->client);
    if (!exchange->is_from_trusted_proxy)
        return;
    g_autofree char *chain = wp_headers_join(&exchange->request.headers, "X-Forwarded-For");
    for (char *comma = chain; comma && wp_networks_contain(trusted, &exchange->client);) {
        comma = strrchr(chain, ',');
        WpAddress earlier;
        if (!wp_address_parse(&earlier, g_strstrip(comma ? comma + 1 : chain)))
            return;
        exchange->client = earlier;
        if (comma)
            *comma = '\0';
    }
}

gboolean wp_admission_check_address(WpExchange *exchange) {
    const WpNetworks *allowed = exchange->proxy->settings->forward.allow_clients;
    gboolean password_suffices =
        *exchange->proxy->settings->forward.credentials && wp_networks_are_empty(allowed);
    if (password_suffices || wp_address_is_loopback(&exchange->client) ||
        wp_networks_contain(allowed, &exchange->client))
        return TRUE;
    wp_exchange_refuse(exchange, 403,
                       "this address may not use the proxy; add its network to forward.allow_clients");
    return FALSE;
}

/* By their hashes, so that the time taken tells nothing, not even the length. */
static gboolean is_same_secret(const guint8 *given, gsize length, const char *expected) {
    guint8 hashes[2][crypto_generichash_BYTES];
    crypto_generichash(hashes[0], sizeof hashes[0], given, length, NULL, 0);
    crypto_generichash(hashes[1], sizeof hashes[1], (const guint8 *)expected, strlen(expected), NULL, 0);
    return sodium_memcmp(hashes[0], hashes[1], sizeof hashes[0]) == 0;
}

gboolean wp_admission_check_password(WpExchange *exchange) {
    const char *expected = exchange->proxy->settings->forward.credentials;
    if (!*expected)
        return TRUE;
    const char *offered = wp_request_header(&exchange->request, "Proxy-Authorization");
    gsize length = 0;
    g_autofree guint8 *given =
        wp_value_is(offered, "Basic") ? g_base64_decode(offered + strlen("Basic"), &length) : NULL;
    if (given && is_same_secret(given, length, expected))
        return TRUE;
    wp_exchange_refuse(exchange, 407, "this proxy needs its user name and password");
    wp_reply_add_header(exchange->reply, "Proxy-Authenticate", "Basic realm=\"wornpath\", charset=\"UTF-8\"");
    return FALSE;
}
