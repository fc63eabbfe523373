#include "proxy/endpoints/pac.h"

#include <gio/gio.h>
#include <jansson.h>

#include "proxy/http/reply.h"

void wp_pac_endpoint(WpExchange *exchange) {
    json_t *hosts = json_pack("[s]", WP_OWN_HOST);
    for (char **host = exchange->proxy->settings->forward.intercept; *host; host++)
        json_array_append_new(hosts, json_string(*host));
    json_auto_t *settings =
        json_pack("{ss so}", "proxy", wp_origin_authority(exchange->origin), "hosts", hosts);
    g_autofree char *text = json_dumps(settings, JSON_ENSURE_ASCII);
    g_autoptr(GBytes) template = g_resources_lookup_data("/wornpath/templates/proxy.pac", 0, NULL);
    GString *script = g_string_new(g_bytes_get_data(template, NULL));
    g_string_replace(script, "SETTINGS", text, 1);
    wp_exchange_reply(exchange, 200, wp_reply_new("application/x-ns-proxy-autoconfig", "no-cache", script));
}
