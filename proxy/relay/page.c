#include "proxy/relay/page.h"

#include "core/robots.h"
#include "proxy/http/message.h"
#include "proxy/relay/filter.h"
#include "proxy/relay/policy.h"
#include "proxy/relay/purpose.h"
#include "proxy/relay/sampler.h"
#include "proxy/relay/validators.h"
#include "proxy/relay/variants.h"

#define RESULTS_PAGE WP_ENDPOINT_FOLDER "search?"

struct WpPageRelay {
    WpExchange *exchange;
    const WpReader *reader;
    const WpResponse *response;
    WpPurpose purpose;
    WpUrl url; /* empty for a page that is never stored */
    WpFilter *filter;
    WpPageChange change;
    WpSkip skip; /* of a page, as far as its headers tell */
    gboolean knows_change, is_missing, is_anonymous, is_to_be_offered;
    gboolean needs_only_glance; /* it is offered only if it has a sign of noindex */
    WpSampleKey offer;
};

WpPageRelay *wp_page_relay_new(WpExchange *exchange) {
    WpPurpose purpose = wp_request_purpose(&exchange->request);
    const WpReader *reader = wp_reader_of(exchange);
    if (purpose == WP_PURPOSE_OTHER || !g_str_has_prefix(exchange->path, reader->site->folder) ||
        wp_site_ignores(reader->site, exchange->origin))
        return NULL;
    WpPageRelay *page = g_new0(WpPageRelay, 1);
    page->exchange = exchange;
    page->reader = reader;
    page->purpose = purpose;
    return page;
}

void wp_page_relay_free(WpPageRelay *page) {
    g_clear_pointer(&page->filter, wp_filter_free);
    wp_url_clear(&page->url);
    g_free(page);
}

static WpUrl copy_url(const WpPageRelay *page) {
    return (WpUrl){g_strdup(page->url.origin), g_strdup(page->url.path), g_strdup(page->url.spelling)};
}

static gboolean is_opened_by_reader(const WpPageRelay *page) {
    const WpRequest *request = &page->exchange->request;
    return page->url.path && page->purpose != WP_PURPOSE_PRECACHE && wp_request_method_is(request, "GET") &&
           !wp_request_is_speculative(request) && wp_reader_is_counted(page->reader);
}

/* Under try, any client is a reader. */
static void report_miss(const WpPageRelay *page) {
    const WpExchange *exchange = page->exchange;
    if ((page->purpose == WP_PURPOSE_NAVIGATION || wp_settings_of(exchange)->is_trial) &&
        is_opened_by_reader(page))
        wp_site_record_miss(page->reader, &page->url, wp_request_header(&exchange->request, "Referer"));
}

/* Only the script can tell whether it is shown, and a beacon creates no page. A reverse proxy's crawler knows
 * the page already; a forward proxy's may not have begun. */
static void report_prefetch(const WpPageRelay *page) {
    if (!page->reader->site->records_browsing || !page->url.path || page->response->status != 200 ||
        !wp_reader_is_counted(page->reader))
        return;
    WpAction action = {.page = copy_url(page), .proves_page = TRUE};
    wp_site_record(page->reader, &action);
}

/* A view is the choice of a result if its referrer is our results page, or the site's own. */
static void report_choice(const WpPageRelay *page, const char *referrer) {
    const char *own_part = referrer ? strstr(referrer, RESULTS_PAGE) : NULL;
    if (wp_request_is_cross_site(&page->exchange->request))
        return;
    if (!own_part) {
        wp_record_site_search(page->reader, referrer, WP_SEARCH_REFERRED, &page->url);
        return;
    }
    /* Without its query, which may be longer than a page's address is allowed to be. */
    g_autofree char *folder = g_strndup(referrer, (gsize)(own_part - referrer));
    g_auto(WpUrl) site = {0};
    if (!wp_reader_page_url(page->reader, folder, &site) ||
        !g_str_equal(site.path, page->reader->site->folder))
        return;
    g_autoptr(GPtrArray) params = wp_params_parse(own_part + strlen(RESULTS_PAGE), -1);
    wp_record_search(page->reader, wp_params_get(params, "q"), FALSE, &page->url);
}

/* A redirect too, since a wiki may jump straight to the page. */
static void report_site_search(const WpPageRelay *page, gboolean is_page) {
    const WpRequest *request = &page->exchange->request;
    guint status = page->response->status;
    if (!page->url.path && (is_page || (status >= 300 && status < 400)) &&
        page->purpose != WP_PURPOSE_PRECACHE && wp_request_method_is(request, "GET") &&
        !wp_request_is_speculative(request) && wp_reader_is_counted(page->reader))
        wp_record_site_search(page->reader, page->exchange->path, 0, NULL);
}

static void report_view(WpPageRelay *page) {
    const WpExchange *exchange = page->exchange;
    const WpRequest *request = &exchange->request;
    if (wp_request_is_speculative(request))
        report_prefetch(page);
    if (!is_opened_by_reader(page))
        return;
    if (!wp_settings_of(exchange)->is_trial)
        wp_symptoms_note_view(
            exchange->context->proxied->symptoms,
            &(WpViewSymptoms){.request = request,
                              .client = &page->reader->address,
                              .is_from_trusted_proxy = exchange->context->is_from_trusted_proxy,
                              .other_host = page->reader->names_site ? NULL : exchange->host});
    const char *referrer = wp_request_header(request, "Referer");
    WpAction action = {
        .event = {.kind = WP_EVENT_VIEW, .value = WP_VIEW_SERVED},
        .page = copy_url(page),
        .proves_page = page->response->status == 200, /* a 304 does not say what it is of */
        .source = wp_reader_source(page->reader, referrer),
    };
    wp_reader_referrer_url(page->reader, referrer, &action.referrer);
    if (g_strcmp0(wp_request_header(request, "Cache-Control"), "max-age=0") == 0) /* a browser's reload */
        action.event.value |= WP_VIEW_RETURN;
    if (wp_referrer_policy_shortens(wp_response_header(page->response, "Referrer-Policy")))
        action.event.value |= WP_VIEW_SHORTENS;
    wp_site_record(page->reader, &action);
    report_choice(page, referrer);
}

/* Anyone can get a refusal by asking for a page under another Host or a contrived spelling, and a session id
 * may be signed in. Such a response is a reason for the crawler to look, but no evidence. */
static gboolean asks_plainly(const WpPageRelay *page) {
    const WpExchange *exchange = page->exchange;
    if (page->reader->site->records_browsing)
        return !wp_reader_has_session_id(page->reader, exchange->path);
    return (page->reader->names_site || !exchange->context->keeps_host) &&
           g_str_equal(exchange->path, page->url.spelling ? page->url.spelling : page->url.path);
}

/* Not for a signed-in reader, who gets the same ETag after the page has been closed to strangers. */
static gboolean is_as_crawled(const WpPageRelay *page) {
    const WpResponse *response = page->response;
    const char *etag = wp_response_header(response, "ETag");
    if (!etag || !page->is_anonymous || page->reader->site->records_browsing ||
        wp_response_header(response, "X-Robots-Tag") || wp_response_header(response, "Refresh"))
        return FALSE;
    guint32 known = wp_site_known_validators(page->reader, &page->url);
    const char *date = wp_response_header(response, "Last-Modified");
    if (known == wp_validators_digest(etag, date))
        return TRUE;
    g_autofree char *marked = wp_etag_mark(etag); /* as a crawler that came through us has stored it */
    return known == wp_validators_digest(marked, date);
}

static gboolean wants_offer(WpPageRelay *page) {
    const WpExchange *exchange = page->exchange;
    const WpRequest *request = &exchange->request;
    if (!page->url.path || !wp_request_method_is(request, "GET") ||
        wp_agent_is_our_crawler(page->reader->user_agent))
        return FALSE;
    gboolean declines =
        page->reader->site->records_browsing && page->response->status < 400 && page->reader->declines;
    page->is_anonymous = !declines && !exchange->connection->own_upstream &&
                         !wp_request_has_credentials(request) && asks_plainly(page);
    return wp_sampler_wants(wp_state_of(exchange)->sampler, &page->url, page->response, page->is_anonymous,
                            wp_reader_can_prove(page->reader), wp_loop_now(exchange->loop), &page->offer);
}

/* Takes `body`. */
static void offer(const WpPageRelay *page, GByteArray *body) {
    const WpExchange *exchange = page->exchange;
    const WpHeaders *headers = &page->response->headers;
    const char *location = wp_headers_get(headers, "Location");
    char *moved = NULL;
    const WpRelayRules *rules = exchange->context->rules;
    if (location && rules->to_reader)
        rules->to_reader(exchange, &(WpHeader){"Location", location, strlen("Location")}, page->url.origin,
                         &moved);
    WpRelayed *relayed = g_new0(WpRelayed, 1);
    *relayed = (WpRelayed){
        .url = g_strconcat(page->url.origin, page->url.spelling ? page->url.spelling : page->url.path, NULL),
        .status = asks_plainly(page) ? page->response->status : 200,
        .anonymous = page->is_anonymous,
        .to_outsider = wp_reader_can_prove(page->reader),
        .content_type = wp_headers_join(headers, "Content-Type"),
        .robots_tag = wp_headers_join(headers, "X-Robots-Tag"),
        .referrer_policy = wp_headers_join(headers, "Referrer-Policy"),
        .refresh = g_strdup(wp_headers_get(headers, "Refresh")),
        .location = moved ? moved : g_strdup(location),
        .body = body,
    };
    if (wp_inspector_offer(page->reader->site->services->inspector, relayed))
        wp_sampler_note_taken(wp_state_of(exchange)->sampler, page->offer, wp_loop_now(exchange->loop));
}

/* Any redirect or refusal, but for those that are about the one request: its time, range or rate. */
static gboolean may_withdraw_page(guint status) {
    return status >= 300 && status < 500 && status != 304 && status != 408 && status != 416 && status != 429;
}

/* The crawler asks differently from a browser, so what a reader got comes first. */
static void remember(const WpPageRelay *page, WpSkip skip, gboolean is_crawler) {
    const WpExchange *exchange = page->exchange;
    const WpResponse *response = page->response;
    WpOutcomes *outcomes = exchange->context->proxy->stats->outcomes;
    gint64 now = wp_loop_now(exchange->loop);
    guint64 key = wp_outcomes_key(outcomes, page->reader->stored_origin,
                                  page->url.path ? page->url.path : exchange->path);
    WpOutcome last;
    if (wp_outcomes_get(outcomes, key, &last, now) && last.status == response->status &&
        (is_crawler || (last.skip == skip && last.minutes_ago == 0)))
        return;
    WpAllowed allowed = wp_csp_allowed(&response->headers, exchange->origin, page->reader->site->folder);
    wp_outcomes_put(outcomes, key,
                    &(WpOutcome){.skip = skip,
                                 .status = response->status,
                                 .forbids_script = !allowed.script,
                                 .forbids_style = !allowed.linked_style && !allowed.inline_style,
                                 .forbids_form = !allowed.form,
                                 .forbids_frame = !allowed.foreign_frame},
                    now);
}

/* Errors and files pass through a sound site too; but a browser shows XHTML as a page. */
static gboolean was_meant_as_page(const WpResponse *response, WpSkip skip) {
    if (skip == WP_SKIP_NOT_HTML)
        return wp_value_is(wp_response_header(response, "Content-Type"), "application/xhtml+xml");
    return skip != WP_SKIP_STATUS && skip != WP_SKIP_DOWNLOAD && skip != WP_SKIP_FRAGMENT;
}

static void note_outcome(const WpPageRelay *page, WpSkip skip) {
    const WpContext *context = page->exchange->context;
    if (page->response->status == 304 || !wp_request_method_is(&page->exchange->request, "GET"))
        return;
    gboolean is_crawler = wp_agent_is_our_crawler(page->reader->user_agent);
    if (!page->reader->site->records_browsing || !page->reader->declines)
        remember(page, skip, is_crawler);
    if (is_crawler)
        return;
    context->proxy->stats->pages[skip]++;
    if (was_meant_as_page(page->response, skip))
        wp_symptoms_note_page(context->proxied->symptoms, skip);
}

static WpPanelRequest panel_request(const WpPageRelay *page) {
    const WpExchange *exchange = page->exchange;
    return (WpPanelRequest){
        &page->url, exchange->path,
        wp_csp_allowed(&page->response->headers, exchange->origin, page->reader->site->folder),
        wp_loop_now(exchange->loop)};
}

/* Sets the reason if none shows. Where the owner has switched the panel off, a script is still added. */
static const GString *find_panel(WpPageRelay *page) {
    const WpExchange *exchange = page->exchange;
    const WpPanelRequest request = panel_request(page);
    const WpPanel *panel = wp_site_panel(page->reader, &request, wp_state_of(exchange)->panels);
    if (wp_settings_of(exchange)->panel.mode == WP_PANEL_SCRIPT && !request.allowed.script)
        page->skip = WP_SKIP_POLICY;
    else if (panel->is_off || !panel->markup)
        page->skip = WP_SKIP_OFF;
    return panel->markup;
}

static void plan_page(WpPageRelay *page, WpSkip skip) {
    const WpExchange *exchange = page->exchange;
    gboolean is_gzip = wp_response_is_gzip(page->response);
    page->skip = skip;
    const GString *panel = skip ? NULL : find_panel(page);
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
    page->needs_only_glance =
        page->is_to_be_offered && is_as_crawled(page) &&
        !wp_sampler_wants_crawled(wp_state_of(exchange)->sampler, page->offer, wp_loop_now(exchange->loop));
    page->knows_change = FALSE;
    page->filter = wp_filter_new(&(WpFilterPlan){
        .is_gzip = is_gzip,
        .takes_fragments = page->purpose == WP_PURPOSE_NAVIGATION,
        .panel = panel ? g_string_new_len(panel->str, (gssize)panel->len) : NULL,
        .cache = wp_state_of(exchange)->gzip_cache,
        .origin = exchange->origin,
        .copy_bytes = page->is_to_be_offered && page->is_anonymous
                          ? wp_settings_of(exchange)->crawl.reading.page_bytes
                          : 0,
        .glances = page->needs_only_glance,
    });
}

/* Servers answer in HTML for a missing image or API call too, so a plain client must have asked for a page.
 */
static gboolean is_shown_as_page(const WpPageRelay *page) {
    return page->purpose == WP_PURPOSE_NAVIGATION ||
           (page->purpose == WP_PURPOSE_UNKNOWN && !wp_agent_is_our_crawler(page->reader->user_agent) &&
            wp_headers_list_has(&page->exchange->request.headers, "Accept", "text/html"));
}

static void plan_missing_page(WpPageRelay *page) {
    const WpExchange *exchange = page->exchange;
    if (!is_shown_as_page(page) || !wp_missing_page_takes_panel(&exchange->request, page->response))
        return;
    const WpPanelRequest request = panel_request(page);
    GString *panel = wp_site_panel_for_missing(page->reader, &request, &wp_state_of(exchange)->scans);
    if (!panel)
        return;
    gboolean is_gzip = wp_response_is_gzip(page->response);
    page->is_missing = TRUE;
    page->knows_change = FALSE;
    page->change.added_bytes = is_gzip ? -1 : (gint64)panel->len;
    page->filter = wp_filter_new(&(WpFilterPlan){
        .is_gzip = is_gzip, .takes_fragments = page->purpose == WP_PURPOSE_NAVIGATION, .panel = panel});
}

void wp_page_relay_take_headers(WpPageRelay *page, const WpResponse *response) {
    page->response = response;
    page->knows_change = TRUE;
    WpSkip skip = wp_panel_skip_reason(&page->exchange->request, response);
    gboolean is_page = skip == WP_SKIP_NONE || skip > WP_SKIP_DOWNLOAD;
    if (!is_page && response->status != 304 && !may_withdraw_page(response->status)) {
        note_outcome(page, skip);
        return;
    }
    wp_reader_page_url(page->reader, page->exchange->path, &page->url);
    report_site_search(page, is_page);
    if (is_page) {
        plan_page(page, skip);
        return;
    }
    note_outcome(page, skip);
    if (response->status == 404 || response->status == 410) {
        report_miss(page);
        plan_missing_page(page);
    }
    if (wp_status_is_redirect(response->status) && page->url.path &&
        wp_site_knows_soft_404(page->reader->site, &page->url))
        report_miss(page);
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
    if (page->is_missing)
        return;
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
    WpSampler *sampler = wp_state_of(page->exchange)->sampler;
    if (page->needs_only_glance && !copy)
        wp_sampler_note_taken(sampler, page->offer, wp_loop_now(loop));
    else if (wp_sampler_wants_body(sampler, copy, wp_loop_now(loop), &page->offer))
        offer(page, g_steal_pointer(&copy));
}

gboolean wp_page_relay_knows_change(const WpPageRelay *page, WpPageChange *change) {
    *change = page->change.has_panel ? page->change : (WpPageChange){0};
    change->may_be_page = TRUE;
    change->is_not_text = page->filter && wp_filter_sniff(page->filter) == WP_SNIFF_FOREIGN;
    change->is_held = page->knows_change && !change->has_panel &&
                      wp_request_holds(&page->exchange->request, page->response) &&
                      wp_wanted_body(page->exchange, TRUE) == WP_WANTS_PANEL;
    return page->knows_change;
}
