#include "proxy/proxy.h"

char *wp_proxy_address_to_open(const WpProxy *proxy, const char *page) {
    if (wp_proxy_is_reverse(proxy))
        return g_strconcat(proxy->site.origin, page ? page : proxy->site.path, NULL);
    /* A browser gives the proxy's password only with requests that go through it. */
    if (*proxy->settings->forward.credentials)
        return g_strdup("http://" WP_OWN_HOST "/");
    g_autofree char *origin = wp_listener_origin(&proxy->listener, "http");
    return g_strconcat(origin, "/", NULL);
}
