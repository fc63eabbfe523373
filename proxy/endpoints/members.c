#include "proxy/endpoints/members.h"

#include "core/error.h"
#include "core/version.h"

#define CHECK_SECONDS 5L

typedef struct {
    long status; /* 0: none came */
    CURLcode result;
    gboolean is_origins; /* it stands in for the site's */
} Verdict;

static gboolean admits(long status) {
    return status == 200 || status == 204;
}

static gboolean refuses(long status) {
    return status >= 300 && status < 500 && status != 429;
}

static size_t discard(G_GNUC_UNUSED char *bytes, size_t size, size_t count, G_GNUC_UNUSED void *data) {
    return size * count;
}

static void add_header(struct curl_slist **headers, const char *name, const char *value) {
    g_autofree char *line = value && *value ? g_strconcat(name, ": ", value, NULL) : NULL;
    if (line)
        *headers = curl_slist_append(*headers, line);
}

/* The check goes the crawler's way, so that a front proxy's access rules have their say. */
static gboolean goes_via_origin(const WpSite *site) {
    return site->settings->crawl.via == WP_CRAWL_VIA_ORIGIN;
}

static void aim(const WpSite *site, gboolean via_origin, CURL *easy, struct curl_slist **headers) {
    if (via_origin && site->settings->origin.host == WP_HOST_KEEP) {
        add_header(headers, "Host", wp_origin_authority(site->home.origin));
        add_header(headers, "X-Forwarded-Proto", wp_origin_scheme(site->home.origin));
    }
    add_header(headers, "Sec-Fetch-Dest", "empty"); /* so that it is no view when it passes the proxy */
    g_autofree char *url = g_strconcat(via_origin ? site->origin.origin : site->home.origin,
                                       site->settings->members.check, NULL);
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, *headers);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT, CHECK_SECONDS);
}

static Verdict ask_at(const WpSite *site, gboolean via_origin, const char *credential) {
    struct curl_slist *headers = credential ? curl_slist_append(NULL, credential) : NULL;
    CURL *easy = curl_easy_init();
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* do not wait for a name look-up that timed out */
    curl_easy_setopt(easy, CURLOPT_USERAGENT, WP_USER_AGENT);
    wp_trust_apply(site->trust, easy);
    aim(site, via_origin, easy, &headers);
    Verdict answer = {.result = curl_easy_perform(easy)};
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &answer.status);
    curl_easy_cleanup(easy);
    curl_slist_free_all(headers);
    return answer;
}

/* A front proxy that finds nobody behind it has let the request through, and says 502, 503 or 504. */
static Verdict ask(const WpSite *site, gboolean may_be_down, const char *credential) {
    Verdict answer = ask_at(site, goes_via_origin(site), credential);
    gboolean is_down = answer.status ? answer.status >= 502 && answer.status <= 504
                                     : answer.result != CURLE_PEER_FAILED_VERIFICATION;
    if (is_down && may_be_down && !goes_via_origin(site)) {
        answer = ask_at(site, TRUE, credential);
        answer.is_origins = TRUE;
    }
    return answer;
}

static gboolean fail(const WpSite *site, const Verdict *answer, const char *whom, const char *cure,
                     GError **error) {
    g_autofree char *outcome =
        answer->status ? g_strdup_printf("answers %s with status %ld", whom, answer->status)
                       : g_strdup_printf("gives %s no answer (%s)", whom, curl_easy_strerror(answer->result));
    return wp_fail(error, "members.check %s %s%s; %s", site->settings->members.check, outcome,
                   answer->is_origins ? ", asked at the origin since --site does not answer" : "", cure);
}

/* These are all that is sent on a reader's behalf. */
static gboolean is_like_a_readers(const char *credential) {
    return g_ascii_strncasecmp(credential, "Cookie:", 7) == 0 ||
           g_ascii_strncasecmp(credential, "Authorization:", 14) == 0;
}

gboolean wp_members_check_test(const WpSite *site, gboolean may_be_down, GError **error) {
    const char *credential = site->settings->members.credential;
    Verdict stranger = ask(site, may_be_down, NULL);
    if (!refuses(stranger.status))
        return fail(site, &stranger, "a stranger",
                    "nobody counts as a member until it names a path that refuses or redirects strangers",
                    error);
    Verdict crawler = ask(site, may_be_down, credential);
    if (admits(crawler.status))
        return TRUE;
    if (crawler.status == 404 || crawler.status == 410 || !refuses(crawler.status))
        return fail(site, &crawler, "the crawler's account",
                    "name a path that exists, and that answers 200 to a signed-in reader", error);
    /* A path for readers need not know a header that the site gave the crawler alone. */
    return !is_like_a_readers(credential) ||
           fail(site, &crawler, "the crawler's account",
                "renew members.credential, or name a path that answers 200 to every signed-in reader", error);
}

#define CONTROL_LIFE_MS 60000

typedef struct {
    WpExchange *exchange;
    GPtrArray *params;
    WpEndpoint endpoint;
    WpTransfer *transfer; /* NULL once decided */
    struct curl_slist *headers;
} Check;

/* NTLM and Negotiate would sign in a pooled connection, and other readers with it. */
static const char *authorization_of(const WpRequest *request) {
    const char *value = wp_request_header(request, "Authorization");
    return wp_value_is(value, "NTLM") || wp_value_is(value, "Negotiate") ? NULL : value;
}

static void end_request(Check *check) {
    g_clear_pointer(&check->transfer, wp_transfer_free);
    g_clear_pointer(&check->headers, curl_slist_free_all);
}

static long take_status(Check *check) {
    long status = 0;
    curl_easy_getinfo(check->transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    end_request(check);
    return status;
}

static void ask_site(Check *check, gboolean as_reader, void (*on_done)(void *data, CURLcode result)) {
    const WpSite *site = wp_reader_of(check->exchange)->site;
    const WpRequest *request = &check->exchange->request;
    /* Some sites end a session that turns up in another browser. */
    add_header(&check->headers, "User-Agent", wp_request_header(request, "User-Agent"));
    add_header(&check->headers, "Accept-Language", wp_request_header(request, "Accept-Language"));
    add_header(&check->headers, "Cookie", as_reader ? wp_request_header(request, "Cookie") : NULL);
    add_header(&check->headers, "Authorization", as_reader ? authorization_of(request) : NULL);

    check->transfer =
        wp_transfer_new_unshared(wp_upstream_of(check->exchange), site->settings->origin.timeout);
    aim(site, goes_via_origin(site), check->transfer->easy, &check->headers);
    wp_transfer_start(check->transfer, on_done, check);
}

static void on_stranger_checked(void *data, G_GNUC_UNUSED CURLcode result) {
    Check *check = data;
    WpLoop *loop = check->exchange->loop;
    long status = take_status(check);
    wp_reader_of(check->exchange)->is_member = refuses(status);
    if (wp_reader_of(check->exchange)->is_member)
        check->exchange->context->proxied->check_is_sound_until = wp_loop_now(loop) + CONTROL_LIFE_MS;
    else
        wp_loop_warn(loop,
                     "members.check answers a stranger with status %ld, so nobody counts as a member; "
                     "name a path that refuses or redirects strangers",
                     status);
    wp_exchange_wake(check->exchange);
}

/* A check that lets anyone pass would show members' pages to anyone with a cookie, so it is tried as a
 * stranger too. */
static void on_reader_checked(void *data, G_GNUC_UNUSED CURLcode result) {
    Check *check = data;
    const WpLoop *loop = check->exchange->loop;
    long status = take_status(check);
    gboolean passed = admits(status);
    if (passed && wp_loop_now(loop) >= check->exchange->context->proxied->check_is_sound_until) {
        ask_site(check, FALSE, on_stranger_checked);
        return;
    }
    wp_reader_of(check->exchange)->is_member = passed;
    wp_exchange_wake(check->exchange);
}

static void answer(WpExchange *exchange) {
    const Check *check = exchange->state;
    g_autoptr(GPtrArray) params = g_ptr_array_ref(check->params); /* the endpoint may replace this job */
    if (!check->transfer)
        check->endpoint(exchange, params);
}

static void check_free(void *state) {
    Check *check = state;
    end_request(check);
    g_ptr_array_unref(check->params);
    g_free(check);
}

void wp_members_check_then(WpExchange *exchange, GPtrArray *params, WpEndpoint endpoint) {
    static const WpJob job = {.answer = answer, .free = check_free};
    const WpRequest *request = &exchange->request;
    if (!*wp_settings_of(exchange)->members.check ||
        !(wp_request_header(request, "Cookie") || authorization_of(request))) {
        endpoint(exchange, params);
        return;
    }
    Check *check = g_new0(Check, 1);
    *check = (Check){.exchange = exchange, .params = g_ptr_array_ref(params), .endpoint = endpoint};
    wp_exchange_assign(exchange, &job, check);
    ask_site(check, TRUE, on_reader_checked);
}
