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

/* The place of the first next page that readers click, if anyone may see that page; otherwise -1. */
static int place_to_prefetch(const WpLeaders *leaders, const WpPage *page, const WpRankSettings *settings) {
    const WpAudience anyone = {.clearance = WP_VISIBILITY_PUBLIC, .site = page->facts.site};
    for (guint i = 0; i < leaders->count; i++) {
        const WpRanked *entry = &leaders->items[i];
        const WpLink *link = wp_links_find(&page->links, entry->page->facts.id);
        if (entry->group == WP_GROUP_NEXT && link && link->votes[WP_RULE_FREQUENCY] &&
            wp_link_counts(link, settings))
            return wp_may_show(entry->page, &anyone) ? (int)i : -1;
    }
    return -1;
}

static gboolean may_prefetch(const WpExchange *exchange, const WpAllowed *allowed) {
    /* Only the script can tell that a prefetched page was shown. Under another host name, the list's
     * addresses are another origin's. */
    return exchange->proxy->settings->panel.prefetches && allowed->speculation_rules && allowed->script &&
           exchange->host && g_ascii_strcasecmp(exchange->host, wp_origin_authority(exchange->origin)) == 0;
}

/* Returns the listed address to prefetch, if one is wanted and fits. */
static const char *list_shared_links(WpListing *listing, const WpExchange *exchange, const WpUrl *url,
                                     gboolean prefetches) {
    const WpRankSettings *settings = &exchange->proxy->settings->rank;
    int place = -1;
    const WpMap *map = wp_learner_lock(exchange->proxy->learner);
    const WpPage *page = wp_map_find(map, url);
    if (page) {
        WpAudience audience = wp_exchange_audience(exchange, map);
        WpLeaders leaders;
        wp_lists_get(exchange->loop->lists, &leaders, map, settings, &audience, page,
                     wp_events_now(exchange->loop->events));
        wp_listing_for(listing, exchange, map, &leaders);
        if (prefetches)
            place = place_to_prefetch(&leaders, page, settings);
    }
    wp_learner_unlock(exchange->proxy->learner);
    return place < 0 ? NULL : listing->items[place].url;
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
    gboolean prefetches = may_prefetch(exchange, &allowed);
    const char *prefetch_url =
        mode == WP_PANEL_INLINE || prefetches ? list_shared_links(&listing, exchange, url, prefetches) : NULL;
    WpGroup groups[WP_LIST_LENGTH];
    for (guint i = 0; i < listing.count; i++)
        groups[i] = listing.items[i].group;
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
        .groups = groups,
        .prefetch_url = prefetch_url,
    };
    GString *panel = g_string_sized_new(4000);
    wp_render_panel(proxy->templates, panel, &view);
    return panel;
}
