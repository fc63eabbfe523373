#include "proxy/endpoints/endpoints.h"

#include "proxy/endpoints/beacon.h"
#include "proxy/endpoints/members.h"
#include "proxy/endpoints/results_page.h"
#include "proxy/endpoints/search.h"
#include "proxy/endpoints/start_page.h"
#include "proxy/endpoints/suggest.h"
#include "proxy/http/params.h"
#include "proxy/http/reply.h"

static void send_asset(WpExchange *exchange, const WpAsset *asset, gboolean has_fingerprint) {
    GString *body = g_string_new_len(asset->bytes, (gssize)asset->length);
    const char *caching = has_fingerprint ? "public, max-age=31536000, immutable" : "no-cache";
    wp_exchange_reply(exchange, 200, wp_reply_new(asset->content_type, caching, body));
}

static gboolean takes_method(WpExchange *exchange, gboolean takes_post) {
    const WpRequest *request = &exchange->request;
    if (takes_post ? wp_request_method_is(request, "POST")
                   : wp_request_method_is(request, "GET") || wp_request_method_is(request, "HEAD"))
        return TRUE;
    wp_exchange_refuse(exchange, 405, "this address does not take that method");
    wp_reply_add_header(exchange->reply, "Allow", takes_post ? "POST" : "GET, HEAD");
    return FALSE;
}

void wp_endpoints_begin(WpExchange *exchange, const char *rest) {
    gsize name_length = strcspn(rest, "?");
    g_autofree char *name = g_strndup(rest, name_length);
    g_autoptr(GPtrArray) params = wp_params_parse(rest + name_length + (rest[name_length] == '?'), -1);
    const WpAsset *asset = wp_templates_asset(exchange->proxy->templates, name);
    gboolean is_beacon = g_str_equal(name, "beacon");
    if (!takes_method(exchange, is_beacon))
        return;
    if (is_beacon)
        wp_beacon_begin(exchange);
    else if (asset)
        send_asset(exchange, asset, rest[name_length] == '?');
    else if (g_str_equal(name, "suggest"))
        wp_members_check_then(exchange, params, wp_suggest_endpoint);
    else if (g_str_equal(name, "search"))
        wp_members_check_then(exchange, params, wp_search_endpoint);
    else if (g_str_equal(name, "opensearch.xml"))
        wp_opensearch_endpoint(exchange);
    else if (g_str_equal(name, "frame") && exchange->is_own_origin)
        wp_frame_endpoint(exchange, params);
    else
        wp_exchange_refuse(exchange, 404, "there is no such endpoint");
}

void wp_endpoints_begin_own(WpExchange *exchange) {
    const char *path = exchange->path;
    if (exchange->proxy->settings->browsing.hosts &&
        (g_str_equal(path, "/") || g_str_has_prefix(path, "/?"))) {
        if (wp_request_method_is(&exchange->request, "POST"))
            wp_start_page_take_form(exchange);
        else if (takes_method(exchange, FALSE))
            wp_start_page_endpoint(exchange, path + strspn(path, "/?"));
    } else if (g_str_equal(path, "/")) {
        wp_endpoints_begin(exchange, "search");
    } else {
        wp_exchange_refuse(exchange, 404, "there is no such page on the proxy itself");
    }
}
