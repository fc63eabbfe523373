#include "ingest/fetch.h"

#include <curl/curl.h>
#include <string.h>

#include "core/network.h"
#include "core/never_stored.h"
#include "core/version.h"

#define POLL_MILLISECONDS 50
#define CONNECT_TIMEOUT_SECONDS 15
#define MAX_FILE_REDIRECTS 5
#define MAX_BACK_OFF_SECONDS 3600
#define MAX_CRAWL_DELAY_SECONDS 300.0
#define MAX_VALIDATOR_BYTES 256
/* Reading past a short error page is cheaper than a new connection. */
#define MAX_DISCARDED_BYTES (64 * 1024)

struct WpFetcher {
    WpFetchPlan plan;
    CURLM *multi; /* so that a request can be given up at any moment */
    CURL *easy;
    gint64 interval, last_start, not_before; /* monotonic microseconds */
    const WpFetchRequest *request;           /* the one under way */
    gboolean site_is_internal;
    char token[17];
};

typedef struct {
    CURL *easy;
    const WpFetchRequest *request;
    GByteArray *body;
    gsize discarded;
    gboolean had_enough;
} Transfer;

static guint status_of(CURL *easy) {
    long status = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    return (guint)status;
}

static const char *first_header(CURL *easy, const char *name) {
    struct curl_header *header = NULL;
    return curl_easy_header(easy, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value : NULL;
}

static char *joined_headers(CURL *easy, const char *name) {
    GString *joined = g_string_new("");
    struct curl_header *header = NULL;
    for (size_t i = 0; curl_easy_header(easy, name, i, CURLH_HEADER, -1, &header) == CURLHE_OK; i++)
        g_string_append_printf(joined, "%s%s", i ? ", " : "", header->value);
    return g_string_free(joined, joined->len == 0);
}

static char *validator(CURL *easy, const char *name) {
    const char *value = first_header(easy, name);
    for (const char *c = value; c && *c; c++)
        if (!g_ascii_isprint(*c))
            return NULL;
    return value && *value && strlen(value) <= MAX_VALIDATOR_BYTES ? g_strdup(value) : NULL;
}

static gboolean header_names(CURL *easy, const char *name, const char *token) {
    const char *value = first_header(easy, name);
    return value && strcspn(value, "; \t,") == strlen(token) &&
           g_ascii_strncasecmp(value, token, strlen(token)) == 0;
}

static gboolean wants_body(const Transfer *transfer) {
    CURL *easy = transfer->easy;
    if (status_of(easy) != 200)
        return FALSE;
    return !transfer->request->html_only || ((header_names(easy, "Content-Type", "text/html") ||
                                              header_names(easy, "Content-Type", "application/xhtml+xml")) &&
                                             !header_names(easy, "Content-Disposition", "attachment"));
}

static size_t receive(char *bytes, size_t size G_GNUC_UNUSED, size_t length, void *data) {
    Transfer *transfer = data;
    if (!transfer->body && wants_body(transfer))
        transfer->body = g_byte_array_new();
    if (transfer->body) {
        gsize room = transfer->request->max_bytes - transfer->body->len;
        g_byte_array_append(transfer->body, (const guint8 *)bytes, (guint)MIN(length, room));
        transfer->had_enough |= length > room;
    } else {
        transfer->discarded += length;
        transfer->had_enough |= transfer->discarded > MAX_DISCARDED_BYTES;
    }
    return transfer->had_enough ? CURL_WRITEFUNC_ERROR : length;
}

/* A download or an endless stream is left at the blank line after its headers. */
static size_t receive_header(char *line, size_t size G_GNUC_UNUSED, size_t length, void *data) {
    Transfer *transfer = data;
    if (line[0] == '\r' || line[0] == '\n')
        transfer->had_enough = status_of(transfer->easy) == 200 && !wants_body(transfer);
    return transfer->had_enough ? CURL_WRITEFUNC_ERROR : length;
}

static curl_socket_t open_socket(void *data, curlsocktype purpose G_GNUC_UNUSED,
                                 struct curl_sockaddr *address) {
    WpFetcher *fetcher = data;
    const WpFetchPlan *plan = &fetcher->plan;
    if (plan->may_connect &&
        !plan->may_connect(&address->addr, fetcher->request->origin, plan->may_connect_data))
        return CURL_SOCKET_BAD;
    WpAddress host = wp_address_from_socket(&address->addr);
    if (!fetcher->request->other_origin)
        fetcher->site_is_internal = wp_address_is_internal(&host);
    else if (wp_address_is_link_local(&host) || (wp_address_is_internal(&host) && !fetcher->site_is_internal))
        return CURL_SOCKET_BAD;
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

WpFetcher *wp_fetcher_new(const WpFetchPlan *plan) {
    WpFetcher *fetcher = g_new0(WpFetcher, 1);
    fetcher->plan = *plan;
    fetcher->multi = curl_multi_init();
    CURL *easy = fetcher->easy = curl_easy_init();
    if (!fetcher->multi || !easy)
        g_error("out of memory");
    curl_easy_setopt(easy, CURLOPT_USERAGENT, WP_USER_AGENT);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* do not wait for a name lookup that we gave up */
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip");
    curl_easy_setopt(easy, CURLOPT_TIMEOUT, (long)plan->timeout);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)MIN(plan->timeout, CONNECT_TIMEOUT_SECONDS));
    wp_trust_apply(plan->trust, easy);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, receive_header);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, fetcher);
    return fetcher;
}

void wp_fetcher_free(WpFetcher *fetcher) {
    if (!fetcher)
        return;
    curl_easy_cleanup(fetcher->easy);
    curl_multi_cleanup(fetcher->multi);
    g_free(fetcher);
}

void wp_fetcher_keep_pace(WpFetcher *fetcher, double rate, const WpRobots *robots) {
    double delay = robots ? MIN(wp_robots_crawl_delay(robots), MAX_CRAWL_DELAY_SECONDS) : 0;
    fetcher->interval = (gint64)(MAX(1 / rate, delay) * G_USEC_PER_SEC);
}

void wp_fetcher_set_token(WpFetcher *fetcher, guint64 token) {
    g_snprintf(fetcher->token, sizeof fetcher->token, "%.0" G_GINT64_MODIFIER "x", token);
}

gint64 wp_fetcher_next_turn(const WpFetcher *fetcher) {
    return MAX(fetcher->not_before, fetcher->last_start ? fetcher->last_start + fetcher->interval : 0);
}

static void add_header(struct curl_slist **headers, const char *name, const char *value) {
    g_autofree char *line = value && *value ? g_strconcat(name, ": ", value, NULL) : NULL;
    if (line)
        *headers = curl_slist_append(*headers, line);
}

static struct curl_slist *request_headers(const WpFetcher *fetcher, const WpFetchRequest *request) {
    const WpFetchPlan *plan = &fetcher->plan;
    struct curl_slist *headers = NULL;
    add_header(&headers, "Accept", request->html_only ? "text/html,application/xhtml+xml,*/*;q=0.1" : "*/*");
    add_header(&headers, "If-None-Match", request->etag);
    add_header(&headers, "If-Modified-Since", request->last_modified);
    if (request->other_origin)
        return headers;
    add_header(&headers, WP_CRAWLER_TOKEN_HEADER, fetcher->token);
    if (wp_path_has_any_prefix(request->path, plan->signed_in_prefixes))
        headers = curl_slist_append(headers, plan->credential);
    if (plan->via && plan->via_keeps_host) {
        add_header(&headers, "Host", wp_origin_authority(request->origin));
        /* Without this, an origin behind an HTTPS front would redirect every request to it. */
        add_header(&headers, "X-Forwarded-Proto", g_uri_peek_scheme(request->origin));
    }
    return headers;
}

static gboolean wait_for_turn(WpFetcher *fetcher) {
    gint64 turn = wp_fetcher_next_turn(fetcher);
    while (fetcher->plan.keep_waiting(fetcher->plan.waiting_data)) {
        gint64 now = g_get_monotonic_time();
        if (now >= turn) {
            fetcher->last_start = now;
            return TRUE;
        }
        g_usleep((gulong)MIN(turn - now, POLL_MILLISECONDS * G_TIME_SPAN_MILLISECOND));
    }
    return FALSE;
}

static CURLcode perform(WpFetcher *fetcher) {
    CURLcode result = CURLE_ABORTED_BY_CALLBACK;
    int running = 0, queued = 0;
    curl_multi_add_handle(fetcher->multi, fetcher->easy);
    while (curl_multi_perform(fetcher->multi, &running) == CURLM_OK) {
        const CURLMsg *message = curl_multi_info_read(fetcher->multi, &queued);
        if (message)
            result = message->data.result;
        if (message || !fetcher->plan.keep_waiting(fetcher->plan.waiting_data))
            break;
        curl_multi_poll(fetcher->multi, NULL, 0, POLL_MILLISECONDS, NULL);
    }
    curl_multi_remove_handle(fetcher->multi, fetcher->easy);
    return result;
}

static void read_headers(WpFetched *fetched, CURL *easy) {
    fetched->status = status_of(easy);
    fetched->content_type = joined_headers(easy, "Content-Type");
    fetched->robots_tag = joined_headers(easy, "X-Robots-Tag");
    fetched->referrer_policy = joined_headers(easy, "Referrer-Policy");
    fetched->location = g_strdup(first_header(easy, "Location"));
    fetched->etag = validator(easy, "ETag");
    fetched->last_modified = validator(easy, "Last-Modified");
    /* A page written this very second may be written again under the same date. */
    if (fetched->last_modified && curl_getdate(fetched->last_modified, NULL) >= time(NULL) - 1)
        g_clear_pointer(&fetched->last_modified, g_free);

    curl_off_t seconds = 0;
    if (fetched->status == 429 || fetched->status == 503)
        curl_easy_getinfo(easy, CURLINFO_RETRY_AFTER, &seconds);
    fetched->retry_after = (guint)CLAMP(seconds, 0, MAX_BACK_OFF_SECONDS);
    if (fetched->status >= 500 || fetched->status == 429 || fetched->status == 408)
        fetched->trouble = g_strdup_printf("status %u", fetched->status);
}

static WpFetched *fetch_once(WpFetcher *fetcher, const WpFetchRequest *request) {
    CURL *easy = fetcher->easy;
    const char *origin = fetcher->plan.via ? fetcher->plan.via : request->origin;
    g_autofree char *url =
        g_strconcat(request->other_origin ? request->other_origin : origin, request->path, NULL);
    fetcher->request = request;
    struct curl_slist *headers = request_headers(fetcher, request);
    Transfer transfer = {.easy = easy, .request = request};
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &transfer);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, &transfer);
    CURLcode result = wait_for_turn(fetcher) ? perform(fetcher) : CURLE_ABORTED_BY_CALLBACK;
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, NULL);
    curl_slist_free_all(headers);

    g_autoptr(GByteArray) body = transfer.body;
    WpFetched *fetched = g_new0(WpFetched, 1);
    if (result != CURLE_OK && !transfer.had_enough) {
        fetched->trouble = g_strdup(curl_easy_strerror(result));
        fetched->bad_certificate =
            result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE;
        return fetched;
    }
    read_headers(fetched, easy);
    if (wants_body(&transfer))
        fetched->body = body ? g_steal_pointer(&body) : g_byte_array_new();
    return fetched;
}

WpFetched *wp_fetch(WpFetcher *fetcher, const WpFetchRequest *request) {
    for (guint attempt = 0;; attempt++) {
        WpFetched *fetched = fetch_once(fetcher, request);
        guint pause = fetched->retry_after     ? fetched->retry_after
                      : fetched->status == 429 ? 1u << attempt
                                               : 0;
        if (pause == 0 || fetcher->plan.retries == 0)
            return fetched;
        fetcher->not_before = g_get_monotonic_time() + pause * G_TIME_SPAN_SECOND;
        if (attempt == fetcher->plan.retries || pause > WP_FETCH_PATIENCE_SECONDS)
            return fetched;
        wp_fetched_free(fetched);
    }
}

WpFetched *wp_fetch_file(WpFetcher *fetcher, const WpSiteNames *site, const char *path, gsize max_bytes) {
    g_autofree char *current = g_strdup(path);
    for (guint redirects = 0;; redirects++) {
        WpFetched *fetched = wp_fetch(
            fetcher, &(WpFetchRequest){.origin = site->origin, .path = current, .max_bytes = max_bytes});
        g_autofree char *url = g_strconcat(site->origin, current, NULL);
        g_auto(WpUrl) target = {0};
        if (redirects == MAX_FILE_REDIRECTS || !wp_status_is_redirect(fetched->status) ||
            !fetched->location || !wp_site_resolve(site, &target, url, fetched->location))
            return fetched;
        wp_fetched_free(fetched);
        g_free(current);
        current = g_strdup(target.spelling ? target.spelling : target.path);
    }
}

static WpFetched *follow_to_robots(WpFetcher *fetcher, const WpSiteNames *site) {
    g_auto(WpUrl) url = {g_strdup(site->origin), g_strdup("/robots.txt"), NULL};
    for (guint redirects = 0;; redirects++) {
        gboolean is_on_site = wp_site_has_origin(site, url.origin);
        WpFetchRequest request = {.origin = site->origin,
                                  .path = url.spelling ? url.spelling : url.path,
                                  .other_origin = is_on_site ? NULL : url.origin,
                                  .max_bytes = WP_ROBOTS_MAX_BYTES};
        WpFetched *fetched = wp_fetch(fetcher, &request);
        if (fetched->trouble && !is_on_site) {
            g_autofree char *cause = fetched->trouble;
            fetched->trouble = g_strdup_printf("it redirects to %s: %s", url.origin, cause);
        }
        if (!wp_status_is_redirect(fetched->status))
            return fetched;
        g_autofree char *base = g_strconcat(url.origin, request.path, NULL);
        wp_url_clear(&url);
        if (!fetched->location || !wp_url_parse(&url, base, fetched->location))
            fetched->trouble = g_strdup("it redirects to an address that is not http(s)");
        else if (redirects == MAX_FILE_REDIRECTS)
            fetched->trouble = g_strdup_printf("it redirects more than %d times", MAX_FILE_REDIRECTS);
        /* A site that sends strangers to its sign-in shows them no robots.txt, as if by a 401. */
        if (fetched->trouble || wp_path_acts(url.path))
            return fetched;
        wp_fetched_free(fetched);
    }
}

WpFetched *wp_fetch_robots(WpFetcher *fetcher, const WpSiteNames *site) {
    WpFetched *fetched = follow_to_robots(fetcher, site);
    if (!fetched->trouble && (!fetched->body || fetched->body->len == 0)) {
        g_clear_pointer(&fetched->body, g_byte_array_unref);
        fetched->body = g_byte_array_new_take((guint8 *)g_strdup(""), 0); /* so `data` is not NULL */
    }
    return fetched;
}

void wp_fetched_free(WpFetched *fetched) {
    if (!fetched)
        return;
    g_free(fetched->trouble);
    g_free(fetched->content_type);
    g_free(fetched->robots_tag);
    g_free(fetched->referrer_policy);
    g_free(fetched->location);
    g_free(fetched->etag);
    g_free(fetched->last_modified);
    g_clear_pointer(&fetched->body, g_byte_array_unref);
    g_free(fetched);
}
