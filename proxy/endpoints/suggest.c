#include "proxy/endpoints/suggest.h"

#include "proxy/endpoints/json.h"
#include "proxy/endpoints/params.h"
#include "proxy/http/reply.h"
#include "proxy/page/panel.h"
#include "proxy/page/reader.h"
#include "proxy/router.h"

static void list_for_reader(WpListing *listing, const WpExchange *exchange, const WpUrl *url,
                            gboolean for_frame) {
    WpLearner *learner = exchange->proxy->learner;
    WpClient client = wp_reader_client(exchange);
    gboolean has_trail = wp_reader_is_counted(exchange);
    const WpMap *map = wp_learner_lock(learner);
    const WpPage *page = wp_map_find(map, url);
    if (page) {
        WpPageId trail[WP_TRAIL_LENGTH];
        guint length = wp_visitor_trail(has_trail ? wp_learner_visitor(learner, &client) : NULL, map, page,
                                        trail, WP_TRAIL_LENGTH);
        WpAudience audience = wp_exchange_audience(exchange, map);
        const WpAudience site = {.clearance = WP_VISIBILITY_PUBLIC, .site = page->facts.site};
        audience.has_been_shown = for_frame && wp_may_show(page, &site) ? &site : NULL;
        /* Each reader gets a near miss of their own, which holds still while they stay on the page. */
        WpReader reader = {trail, length,
                           has_trail ? client.browser / 2 + page->facts.id : page->links.clicks};
        WpLeaders leaders;
        wp_suggest(&leaders, map, &exchange->proxy->settings->rank, &audience, &reader);
        wp_listing_for(listing, exchange, map, &leaders);
    }
    wp_learner_unlock(learner);
}

void wp_suggest_endpoint(WpExchange *exchange, GPtrArray *params) {
    const char *address = wp_params_get(params, "url");
    if (!address) {
        wp_exchange_refuse(exchange, 400, "name the page, as in suggest?url=/page.html");
        return;
    }
    g_auto(WpListing) listing = {.count = 0};
    g_auto(WpUrl) url = {0};
    if (wp_exchange_page_url(exchange, address, &url))
        list_for_reader(&listing, exchange, &url, FALSE);
    wp_exchange_reply(exchange, 200,
                      wp_reply_new("application/json", WP_NO_STORE, wp_json_suggestions(&listing)));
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
