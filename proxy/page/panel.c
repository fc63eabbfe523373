#include "proxy/page/panel.h"

#include "proxy/http/csp.h"
#include "proxy/router.h"

char *wp_endpoints_url(const WpExchange *exchange) {
    return g_strconcat(exchange->origin, wp_exchange_site_folder(exchange), WP_ENDPOINT_FOLDER, NULL);
}

void wp_listing_for(WpListing *listing, const WpExchange *exchange, const WpMap *map,
                    const WpLeaders *leaders) {
    const WpAudience audience = wp_exchange_audience(exchange, map);
    wp_listing_init(listing, map, leaders, &audience, exchange->is_own_origin ? NULL : exchange->origin);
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
            (link->written || wp_link_counts(link, settings)))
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

const WpControls *wp_controls_for(const WpExchange *exchange, const WpMap *map) {
    const WpProxy *proxy = exchange->proxy;
    const WpMapSite *site = wp_map_find_site(
        map, wp_proxy_is_reverse(proxy) ? &proxy->site : &(WpUrl){exchange->origin, "/", NULL});
    return site ? site->controls : NULL;
}

gboolean wp_panel_is_switched_off(const WpControls *controls, const char *path) {
    const GArray *rules = controls ? controls->rules[WP_CONTROL_PANEL_OFF] : NULL;
    for (guint i = 0; rules && i < rules->len; i++)
        if (wp_selector_matches(&g_array_index(rules, WpControl, i).pages, path))
            return TRUE;
    return FALSE;
}

/* Under the map's lock. Returns the listed address to prefetch, if one is wanted and fits. */
static const char *list_shared_links(WpListing *listing, const WpExchange *exchange, const WpMap *map,
                                     const WpUrl *url, gboolean prefetches) {
    const WpRankSettings *settings = &exchange->proxy->settings->rank;
    const WpPage *page = wp_map_find(map, url);
    if (!page)
        return NULL;
    WpAudience audience = wp_exchange_audience(exchange, map);
    WpLeaders leaders;
    wp_suggest(&leaders, map, settings, &audience,
               &(WpRankTrail){&page->facts.id, 1, wp_shared_turn(page, settings)});
    wp_listing_for(listing, exchange, map, &leaders);
    int place = prefetches ? place_to_prefetch(&leaders, page, settings) : -1;
    return place < 0 ? NULL : listing->items[place].url;
}

static const char *frame_endpoints_for(const WpExchange *exchange) {
    if (wp_proxy_is_reverse(exchange->proxy))
        return NULL;
    return g_str_has_prefix(exchange->origin, "https:") ? "https://" WP_OWN_HOST "/" WP_ENDPOINT_FOLDER
                                                        : "http://" WP_OWN_HOST "/" WP_ENDPOINT_FOLDER;
}

/* Lets go of the map, which the caller has locked. */
static WpPanel render(const WpExchange *exchange, const WpMap *map, const WpUrl *url, WpAllowed allowed,
                      gboolean prefetches) {
    const WpProxy *proxy = exchange->proxy;
    WpPanelMode mode = proxy->settings->panel.mode;
    g_auto(WpListing) listing = {.count = 0};
    WpMapStamp stamp = wp_map_stamp(map);
    const WpControls *controls = wp_controls_for(exchange, map);
    gboolean is_off = wp_panel_is_switched_off(controls, url->path ? url->path : exchange->path);
    gboolean is_compared = controls && controls->split.percent;
    const char *prefetch_url = !is_off && (mode == WP_PANEL_INLINE || prefetches)
                                   ? list_shared_links(&listing, exchange, map, url, prefetches)
                                   : NULL;
    wp_live_map_unlock(wp_learner_map(proxy->learner));
    /* Where it is off, the script stays: it goes on reporting, and a cached copy gets its panel back by it.
     */
    if (is_off && !allowed.script)
        return (WpPanel){.is_off = is_off, .stamp = stamp};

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
        .with_markup = mode == WP_PANEL_INLINE && !is_off,
        .with_script = allowed.script,
        .with_form = allowed.form,
        .style = allowed.linked_style   ? WP_STYLE_LINKED
                 : allowed.inline_style ? WP_STYLE_INLINE
                                        : WP_STYLE_NONE,
        .frame_endpoints = allowed.foreign_frame ? frame_endpoints_for(exchange) : NULL,
        .hidden_origin = proxy->origin.origin,
        .groups = groups,
        .prefetch_url = prefetch_url,
        .awaits_answer = allowed.script && (is_off || is_compared),
    };
    GString *panel = g_string_sized_new(4000);
    wp_render_panel(proxy->templates, panel, &view);
    return (WpPanel){panel, is_off, stamp, listing.count > 0};
}

static char *key_for(const WpExchange *exchange, const WpUrl *url, const WpAllowed *allowed,
                     gboolean prefetches) {
    const gboolean facts[] = {allowed->script,
                              allowed->linked_style,
                              allowed->inline_style,
                              allowed->form,
                              allowed->foreign_frame,
                              prefetches,
                              exchange->names_site,
                              exchange->is_member,
                              !url->path,
                              exchange->whence == WP_FROM_INSIDE};
    char marks[G_N_ELEMENTS(facts) + 1] = "";
    for (gsize i = 0; i < G_N_ELEMENTS(facts); i++)
        marks[i] = facts[i] ? '1' : '0';
    return g_strconcat(marks, exchange->origin, url->path ? url->path : exchange->path, NULL);
}

const WpPanel *wp_panel_for(const WpExchange *exchange, const WpUrl *url, const WpResponse *response) {
    static const WpPanel none = {0};
    WpLearner *learner = exchange->proxy->learner;
    WpPanelMode mode = exchange->proxy->settings->panel.mode;
    WpAllowed allowed = wp_csp_allowed(&response->headers, exchange->origin);
    if (mode == WP_PANEL_OFF || (mode == WP_PANEL_SCRIPT && !allowed.script))
        return &none;

    gboolean prefetches = may_prefetch(exchange, &allowed);
    g_autofree char *key = key_for(exchange, url, &allowed, prefetches);
    gint64 now = wp_poller_now(exchange->loop->events);
    const WpPanel *kept = NULL;
    WpPanelAge age =
        wp_panels_find(exchange->shift->panels, key, wp_live_map_stamp(wp_learner_map(learner)), now, &kept);
    /* An earlier list may stand in while the learner is busy, but not the empty one that the crawler got. */
    gboolean must_wait = age == WP_PANEL_UNKNOWN || (age == WP_PANEL_DUE && !kept->has_links);
    const WpMap *map = must_wait             ? wp_live_map_lock(wp_learner_map(learner))
                       : age == WP_PANEL_DUE ? wp_live_map_try_lock(wp_learner_map(learner))
                                             : NULL;
    return map ? wp_panels_keep(exchange->shift->panels, key, render(exchange, map, url, allowed, prefetches),
                                now)
               : kept;
}
