#include "proxy/browsing/private_network.h"

#include "core/url.h"

/* Over plain HTTP there is no Sec-Fetch-Dest. */
static gboolean opens_page(const WpRequest *request) {
    const char *destination = wp_request_header(request, "Sec-Fetch-Dest");
    return destination ? wp_value_is(destination, "document")
                       : wp_request_header(request, "Upgrade-Insecure-Requests") != NULL;
}

/* `sender` is an Origin or a Referer. */
static gboolean is_private_sender(WpHosts *hosts, const char *sender) {
    const char *slashes = strstr(sender, "://");
    if (!slashes)
        return FALSE;
    if (strstr(sender, "-extension://") == slashes - strlen("-extension"))
        return TRUE;
    g_autofree char *start = g_strndup(sender, (gsize)(slashes + 3 - sender) + strcspn(slashes + 3, "/"));
    g_auto(WpUrl) url = {0};
    return wp_url_parse(&url, NULL, start) &&
           (wp_origin_is_loopback(url.origin) || wp_hosts_place(hosts, url.origin) == WP_PLACE_PRIVATE);
}

static gboolean comes_from_inside(WpHosts *hosts, const WpRequest *request, gboolean was_opened) {
    const char *relation = wp_request_header(request, "Sec-Fetch-Site");
    const char *sender = wp_request_header(request, "Origin");
    if (wp_value_is(relation, "none") || wp_value_is(relation, "same-origin"))
        return TRUE;
    if (sender || (sender = wp_request_header(request, "Referer")))
        return is_private_sender(hosts, sender);
    /* Only a GET, whose answer the sender cannot read, comes from a browser with neither. */
    const char *agent = wp_request_header(request, "User-Agent");
    return !relation && (was_opened || !agent || !g_str_has_prefix(agent, "Mozilla/"));
}

const char *wp_private_network_refusal(WpHosts *hosts, const WpRequest *request, const char *origin,
                                       const WpAddress *address) {
    if (!wp_address_is_internal(address)) {
        wp_hosts_note_address(hosts, origin, address);
        return NULL;
    }
    gboolean was_opened = wp_hosts_place(hosts, origin) == WP_PLACE_PRIVATE;
    if (!opens_page(request) && !comes_from_inside(hosts, request, was_opened))
        return "a page from another network may not use this private address; open it in a tab of its own";
    if (wp_hosts_note_address(hosts, origin, address) != WP_PLACE_PRIVATE)
        return "this name has led to a public address and now leads to a private one; if you have changed "
               "networks, close the browser and run wornpath browse again";
    return NULL;
}
