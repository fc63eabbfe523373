#include "proxy/endpoints/suggest.h"

#include "proxy/endpoints/json.h"
#include "proxy/http/params.h"
#include "proxy/http/reply.h"
#include "proxy/page/panel.h"
#include "proxy/page/reader.h"
#include "proxy/router.h"

static void list_for_reader(WpListing *listing, const WpExchange *exchange, const WpUrl *url,
                            gboolean for_frame) {
    WpLearner *learner = exchange->proxy->learner;
    WpClient client = wp_reader_client(exchange);
    gboolean has_trail = wp_reader_is_counted(exchange);
    const WpMap *map = wp_live_map_lock(wp_learner_map(learner));
    const WpPage *page = wp_map_find(map, url);
    if (page) {
        WpPageId trail[WP_TRAIL_LENGTH];
        guint length = wp_visitor_trail(has_trail ? wp_learner_visitor(learner, &client) : NULL, map, page,
                                        trail, WP_TRAIL_LENGTH);
        WpAudience audience = wp_exchange_audience(exchange, map);
        const WpAudience site = {.clearance = WP_VISIBILITY_PUBLIC, .site = page->facts.site};
        audience.has_been_shown = for_frame && wp_may_show(page, &site) ? &site : NULL;
        /* Each reader gets a near miss of their own, which holds still while they stay on the page. */
        WpRankTrail reader = {trail, length,
                              has_trail ? client.browser / 2 + page->facts.id : page->links.clicks};
        WpLeaders leaders;
        wp_suggest(&leaders, map, &exchange->proxy->settings->rank, &audience, &reader);
        wp_listing_for(listing, exchange, map, &leaders);
    }
    wp_live_map_unlock(wp_learner_map(learner));
}

/* A page that is never stored has no WpUrl, but a pattern may still cover it. */
static char *path_of(const WpExchange *exchange, const WpUrl *url, const char *address) {
    g_auto(WpUrl) unstored = {0};
    g_autofree char *base = url->path ? NULL : g_strconcat(exchange->origin, "/", NULL);
    return g_strdup(url->path ? url->path : wp_url_parse(&unstored, base, address) ? unstored.path : "/");
}

static gboolean gets_panel(const WpExchange *exchange, const WpUrl *url, const char *address) {
    WpLearner *learner = exchange->proxy->learner;
    const WpControls *controls = wp_controls_for(exchange, wp_live_map_lock(wp_learner_map(learner)));
    g_autofree char *path = controls ? path_of(exchange, url, address) : NULL;
    gboolean gets_it = !wp_panel_is_switched_off(controls, path);
    if (gets_it && controls && controls->split.percent && wp_reader_is_counted(exchange)) {
        WpClient client = wp_reader_client(exchange);
        gets_it = !wp_split_withholds(&controls->split, wp_learner_pseudonym(learner, &client));
    }
    wp_live_map_unlock(wp_learner_map(learner));
    return gets_it;
}

void wp_suggest_endpoint(WpExchange *exchange, GPtrArray *params) {
    const char *address = wp_params_get(params, "url");
    if (!address) {
        wp_exchange_refuse(exchange, 400, "name the page, as in suggest?url=/page.html");
        return;
    }
    g_auto(WpListing) listing = {.count = 0};
    g_auto(WpUrl) url = {0};
    if (!wp_exchange_page_url(exchange, address, &url))
        url = (WpUrl){0};
    gboolean has_panel = gets_panel(exchange, &url, address);
    if (has_panel && url.path)
        list_for_reader(&listing, exchange, &url, FALSE);
    wp_exchange_reply(exchange, 200,
                      wp_reply_new("application/json", WP_NO_STORE,
                                   has_panel ? wp_json_suggestions(&listing) : wp_json_no_panel()));
}

void wp_frame_endpoint(WpExchange *exchange, GPtrArray *params) {
    g_auto(WpListing) listing = {.count = 0};
    g_auto(WpUrl) url = {0};
    if (wp_exchange_page_url(exchange, wp_params_get(params, "url"), &url))
        list_for_reader(&listing, exchange, &url, TRUE);
    WpLinkView links[WP_LIST_LENGTH];
    wp_listing_to_views(&listing, links);
    g_autofree char *endpoints = wp_endpoints_url(exchange);
    g_autofree char *page_url = g_strconcat(url.origin ? url.origin : "", url.path, NULL);
    GString *page = g_string_new("");
    wp_render_frame(
        exchange->proxy->templates, page,
        &(WpPanelView){
            .endpoints = endpoints, .page_url = page_url, .links = links, .link_count = listing.count});
    wp_exchange_reply(exchange, 200, wp_reply_page(page, TRUE));
}
