#include "proxy/page/page.h"

#include "core/learn/user_agents.h"
#include "proxy/http/csp.h"
#include "proxy/outsiders.h"
#include "proxy/page/filter.h"
#include "proxy/page/offers.h"
#include "proxy/page/panel.h"
#include "proxy/page/purpose.h"
#include "proxy/page/reader.h"
#include "proxy/page/searcher.h"
#include "proxy/relay/addresses.h"
#include "proxy/router.h"
#include "proxy/watch/notes.h"

struct WpPageRelay {
    WpExchange *exchange;
    const WpResponse *response;
    WpPurpose purpose;
    WpUrl url; /* empty for a page that is never stored */
    WpFilter *filter;
    WpPageChange change;
    WpSkip skip; /* of a page, as far as its head tells */
    gboolean knows_change, is_anonymous, is_to_be_offered;
    WpOfferKey offer;
};

WpPageRelay *wp_page_relay_new(WpExchange *exchange) {
    WpPurpose purpose = wp_request_purpose(&exchange->request);
    if (purpose == WP_PURPOSE_OTHER || !g_str_has_prefix(exchange->path, wp_exchange_site_folder(exchange)))
        return NULL;
    WpPageRelay *page = g_new0(WpPageRelay, 1);
    page->exchange = exchange;
    page->purpose = purpose;
    return page;
}

void wp_page_relay_free(WpPageRelay *page) {
    g_clear_pointer(&page->filter, wp_filter_free);
    wp_url_clear(&page->url);
    g_free(page);
}

static gboolean is_opened_by_reader(const WpPageRelay *page) {
    const WpRequest *request = &page->exchange->request;
    return page->url.path && page->purpose != WP_PURPOSE_PRECACHE && wp_request_method_is(request, "GET") &&
           !wp_request_is_speculative(request) && wp_reader_is_counted(page->exchange);
}

/* Under try, any client is a reader. */
static void report_broken_link(const WpPageRelay *page) {
    const WpExchange *exchange = page->exchange;
    WpAction action = {.event.kind = WP_EVENT_MISSED};
    if ((page->purpose != WP_PURPOSE_NAVIGATION && !exchange->proxy->settings->is_trial) ||
        !is_opened_by_reader(page) ||
        !wp_exchange_page_url(exchange, wp_request_header(&exchange->request, "Referer"), &action.referrer))
        return;
    action.page = (WpUrl){g_strdup(page->url.origin), g_strdup(page->url.path), g_strdup(page->url.spelling)};
    wp_reader_report(exchange, &action);
}

/* Only the script can tell whether it is shown, and a beacon creates no page. A reverse proxy's crawler knows
 * the page already; a forward proxy's may not have begun. */
static void report_prefetch(const WpPageRelay *page) {
    const WpExchange *exchange = page->exchange;
    if (wp_proxy_is_reverse(exchange->proxy) || !page->url.path || page->response->status != 200 ||
        !wp_reader_is_counted(exchange))
        return;
    WpAction action = {
        .page = {g_strdup(page->url.origin), g_strdup(page->url.path), g_strdup(page->url.spelling)},
        .proves_page = TRUE};
    wp_reader_report(exchange, &action);
}

static void report_view(WpPageRelay *page) {
    const WpExchange *exchange = page->exchange;
    const WpRequest *request = &exchange->request;
    if (wp_request_is_speculative(request))
        report_prefetch(page);
    if (!is_opened_by_reader(page))
        return;
    wp_note_view(exchange);
    WpAction action = {
        .event = {.kind = WP_EVENT_VIEW, .value = WP_VIEW_SERVED},
        .page = {g_strdup(page->url.origin), g_strdup(page->url.path), g_strdup(page->url.spelling)},
        .proves_page = page->response->status == 200, /* a 304 does not say what it is of */
    };
    if (!wp_exchange_referrer_url(exchange, wp_request_header(request, "Referer"), &action.referrer))
        action.referrer = (WpUrl){0};
    if (g_strcmp0(wp_request_header(request, "Cache-Control"), "max-age=0") == 0) /* a browser's reload */
        action.event.value |= WP_VIEW_RETURN;
    if (wp_referrer_policy_shortens(wp_response_header(page->response, "Referrer-Policy")))
        action.event.value |= WP_VIEW_SHORTENS;
    wp_reader_report(exchange, &action);
    wp_searcher_report_arrival(exchange, &page->url);
}

/* Anyone can get a refusal by asking for a page under another Host or a contrived spelling. Such an answer
 * is a reason for the crawler to look, but no evidence. */
static gboolean asks_plainly(const WpPageRelay *page) {
    const WpExchange *exchange = page->exchange;
    if (!wp_proxy_is_reverse(exchange->proxy))
        return TRUE;
    return (exchange->names_site || exchange->proxy->settings->origin.host == WP_HOST_REWRITE) &&
           g_str_equal(exchange->path, page->url.spelling ? page->url.spelling : page->url.path);
}

static gboolean is_to_outsider(const WpPageRelay *page) {
    return wp_outsiders_can_prove(page->exchange);
}

static gboolean wants_offer(WpPageRelay *page) {
    const WpExchange *exchange = page->exchange;
    const WpRequest *request = &exchange->request;
    if (!page->url.path || !wp_request_method_is(request, "GET") ||
        wp_agent_is_our_crawler(wp_request_header(request, "User-Agent")))
        return FALSE;
    /* A forward proxy's copies are a record of browsing, which a reader may decline. */
    gboolean declines =
        !wp_proxy_is_reverse(exchange->proxy) && page->response->status < 400 && wp_reader_declines(exchange);
    page->is_anonymous = !declines && !exchange->connection->own_upstream &&
                         !wp_request_has_credentials(request) && asks_plainly(page);
    return wp_offers_want(exchange->loop->offers, &page->url, page->response, page->is_anonymous,
                          is_to_outsider(page), wp_poller_now(exchange->loop->events), &page->offer);
}

/* Takes `body`. */
static void offer(const WpPageRelay *page, GByteArray *body) {
    const WpExchange *exchange = page->exchange;
    const WpHeaders *headers = &page->response->headers;
    const char *location = wp_headers_get(headers, "Location");
    char *moved = location ? wp_addresses_for_reader(exchange, "Location", location, page->url.origin) : NULL;
    WpRelayed *answer = g_new0(WpRelayed, 1);
    *answer = (WpRelayed){
        .url = g_strconcat(page->url.origin, page->url.spelling ? page->url.spelling : page->url.path, NULL),
        .status = asks_plainly(page) ? page->response->status : 200,
        .anonymous = page->is_anonymous,
        .to_outsider = is_to_outsider(page),
        .content_type = wp_headers_join(headers, "Content-Type"),
        .robots_tag = wp_headers_join(headers, "X-Robots-Tag"),
        .referrer_policy = wp_headers_join(headers, "Referrer-Policy"),
        .location = moved ? moved : g_strdup(location),
        .body = body,
    };
    if (wp_inspector_offer(exchange->proxy->passing, answer))
        wp_offers_note_made(exchange->loop->offers, page->offer, wp_poller_now(exchange->loop->events));
}

/* Any redirect or refusal, but for those that are about the one request: its time, range or rate. */
static gboolean may_withdraw_page(guint status) {
    return status >= 300 && status < 500 && status != 304 && status != 408 && status != 416 && status != 429;
}

static void note_outcome(const WpPageRelay *page, WpSkip skip) {
    if (page->response->status != 304 && wp_request_method_is(&page->exchange->request, "GET"))
        wp_note_page(page->exchange, &page->url, page->response, skip);
}

/* Where the owner has switched the panel off, a script is still added. */
static WpSkip why_no_panel_shows(const WpPageRelay *page, const WpPanel *panel) {
    const WpExchange *exchange = page->exchange;
    if (!panel->markup) {
        gboolean needs_script = exchange->proxy->settings->panel.mode == WP_PANEL_SCRIPT;
        return needs_script && !wp_csp_allowed(&page->response->headers, exchange->origin).script
                   ? WP_SKIP_POLICY
                   : WP_SKIP_OFF;
    }
    return panel->is_off ? WP_SKIP_OFF : WP_SKIP_NONE;
}

static void plan_page(WpPageRelay *page, WpSkip skip) {
    const WpExchange *exchange = page->exchange;
    gboolean is_gzip = wp_response_is_gzip(page->response);
    const WpPanel *kept = skip ? NULL : wp_panel_for(exchange, &page->url, page->response);
    const GString *panel = kept ? kept->markup : NULL;
    page->skip = kept ? why_no_panel_shows(page, kept) : skip;
    page->change.added_bytes = !panel ? 0 : is_gzip ? -1 : (gint64)panel->len;
    if (wp_request_method_is(&exchange->request, "HEAD")) {
        page->change.has_panel = panel && page->response->body_length != 0;
        page->change.added_bytes = -1; /* only the body can tell whether a GET would get the panel */
        return;
    }
    page->is_to_be_offered = skip != WP_SKIP_ENCODING && wants_offer(page);
    if (skip == WP_SKIP_ENCODING) {
        note_outcome(page, skip);
        report_view(page);
        return;
    }
    page->knows_change = FALSE;
    page->filter = wp_filter_new(&(WpFilterPlan){
        .is_gzip = is_gzip,
        .takes_fragments = page->purpose == WP_PURPOSE_NAVIGATION,
        .panel = panel ? g_string_new_len(panel->str, (gssize)panel->len) : NULL,
        .memo = exchange->loop->gzip_memo,
        .origin = exchange->origin,
        .copy_bytes = page->is_to_be_offered && page->is_anonymous
                          ? exchange->proxy->settings->crawl.reading.page_bytes
                          : 0,
    });
}

void wp_page_relay_take_head(WpPageRelay *page, const WpResponse *response) {
    page->response = response;
    page->knows_change = TRUE;
    WpSkip skip = wp_panel_skip_reason(&page->exchange->request, response);
    gboolean is_page = skip == WP_SKIP_NONE || skip > WP_SKIP_DOWNLOAD;
    if (!is_page && response->status != 304 && !may_withdraw_page(response->status)) {
        note_outcome(page, skip);
        return;
    }
    if (!wp_exchange_page_url(page->exchange, page->exchange->path, &page->url))
        page->url = (WpUrl){0};
    if (is_page) {
        plan_page(page, skip);
        return;
    }
    note_outcome(page, skip);
    if (response->status == 404 || response->status == 410)
        report_broken_link(page);
    if (response->status == 304)
        report_view(page);
    else if (wants_offer(page))
        offer(page, NULL);
}

static void act_on_sniff(WpPageRelay *page) {
    WpSniff sniff = wp_filter_sniff(page->filter);
    if (page->knows_change || !sniff)
        return;
    page->knows_change = TRUE;
    page->change.has_panel = wp_filter_panel_length(page->filter) > 0;
    page->change.varies = sniff == WP_SNIFF_FRAGMENT;
    WpSkip by_body = sniff == WP_SNIFF_FOREIGN ? WP_SKIP_NOT_TEXT : WP_SKIP_FRAGMENT;
    note_outcome(page, page->skip || page->change.has_panel ? page->skip : by_body);
    /* A page in UTF-16 can take no panel, but it is read and viewed like any other. */
    if (wp_filter_is_page(page->filter) || sniff == WP_SNIFF_FOREIGN)
        report_view(page);
    else
        page->is_to_be_offered = FALSE;
}

void wp_page_relay_take_body(WpPageRelay *page, const guint8 *bytes, gsize length, GByteArray *out) {
    if (!page->filter) {
        g_byte_array_append(out, bytes, (guint)length);
        return;
    }
    wp_filter_feed(page->filter, bytes, length, out);
    act_on_sniff(page);
}

void wp_page_relay_finish(WpPageRelay *page, gboolean is_whole, GByteArray *out) {
    if (!page->filter)
        return;
    wp_filter_finish(page->filter, is_whole, out);
    act_on_sniff(page);
    if (!is_whole || !page->is_to_be_offered)
        return;
    const WpLoop *loop = page->exchange->loop;
    g_autoptr(GByteArray) copy = wp_filter_steal_copy(page->filter);
    if (wp_offers_want_body(loop->offers, copy, wp_poller_now(loop->events), &page->offer))
        offer(page, g_steal_pointer(&copy));
}

gboolean wp_page_relay_knows_change(const WpPageRelay *page, WpPageChange *change) {
    *change = page->change.has_panel ? page->change : (WpPageChange){0};
    return page->knows_change;
}
