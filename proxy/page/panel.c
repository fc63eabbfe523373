#include "proxy/page/panel.h"

#include "proxy/http/csp.h"
#include "proxy/page/lists.h"
#include "proxy/router.h"

char *wp_endpoints_url(const WpExchange *exchange) {
    return g_strconcat(exchange->origin, wp_exchange_site_folder(exchange), WP_ENDPOINT_FOLDER, NULL);
}

void wp_listing_for(WpListing *listing, const WpExchange *exchange, const WpMap *map,
                    const WpLeaders *leaders) {
    wp_listing_init(listing, map, leaders, exchange->is_own_origin ? NULL : exchange->origin);
}

void wp_listing_to_views(const WpListing *listing, WpLinkView views[WP_LIST_LENGTH]) {
    for (guint i = 0; i < listing->count; i++)
        views[i] = (WpLinkView){listing->items[i].url, listing->items[i].title, listing->items[i].note};
}

static void list_shared_links(WpListing *listing, const WpExchange *exchange, const WpUrl *url) {
    const WpMap *map = wp_learner_lock(exchange->proxy->learner);
    const WpPage *page = wp_map_find(map, url);
    if (page) {
        WpAudience audience = wp_exchange_audience(exchange, map);
        WpLeaders leaders;
        wp_lists_get(exchange->loop->lists, &leaders, map, &exchange->proxy->settings->rank, &audience, page,
                     wp_events_now(exchange->loop->events));
        wp_listing_for(listing, exchange, map, &leaders);
    }
    wp_learner_unlock(exchange->proxy->learner);
}

static const char *frame_endpoints_for(const WpExchange *exchange) {
    if (wp_proxy_is_reverse(exchange->proxy))
        return NULL;
    return g_str_has_prefix(exchange->origin, "https:") ? "https://" WP_OWN_HOST "/" WP_ENDPOINT_FOLDER
                                                        : "http://" WP_OWN_HOST "/" WP_ENDPOINT_FOLDER;
}

GString *wp_panel_for(const WpExchange *exchange, const WpUrl *url, const WpResponse *response) {
    const WpProxy *proxy = exchange->proxy;
    WpPanelMode mode = proxy->settings->panel.mode;
    WpAllowed allowed = wp_csp_allowed(&response->headers, exchange->origin);
    if (mode == WP_PANEL_OFF || (mode == WP_PANEL_SCRIPT && !allowed.script))
        return NULL;

    g_auto(WpListing) listing = {.count = 0};
    if (mode == WP_PANEL_INLINE)
        list_shared_links(&listing, exchange, url);
    WpLinkView links[WP_LIST_LENGTH];
    wp_listing_to_views(&listing, links);
    g_autofree char *endpoints = wp_endpoints_url(exchange);
    g_autofree char *page_url = url->path ? g_strconcat(exchange->origin, url->path, NULL) : NULL;
    WpPanelView view = {
        .endpoints = endpoints,
        .page_url = page_url ? page_url : "",
        .links = links,
        .link_count = listing.count,
        .with_markup = mode == WP_PANEL_INLINE,
        .with_script = allowed.script,
        .with_form = allowed.form,
        .style = allowed.linked_style   ? WP_STYLE_LINKED
                 : allowed.inline_style ? WP_STYLE_INLINE
                                        : WP_STYLE_NONE,
        .frame_endpoints = allowed.foreign_frame ? frame_endpoints_for(exchange) : NULL,
        .hidden_origin = proxy->origin.origin,
    };
    GString *panel = g_string_sized_new(4000);
    wp_render_panel(proxy->templates, panel, &view);
    return panel;
}
