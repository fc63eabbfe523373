#include "proxy/members_check.h"

#include "core/error.h"
#include "core/version.h"

#define CHECK_SECONDS 5L

typedef struct {
    long status; /* 0: none came */
    CURLcode result;
    gboolean is_origins; /* it stands in for the site's */
} Answer;

static size_t discard(G_GNUC_UNUSED char *bytes, size_t size, size_t count, G_GNUC_UNUSED void *data) {
    return size * count;
}

static void add_field(struct curl_slist **fields, const char *name, const char *value) {
    g_autofree char *line = g_strconcat(name, ": ", value, NULL);
    *fields = curl_slist_append(*fields, line);
}

static gboolean goes_via_origin(const WpMembersSite *site) {
    return site->settings->crawl.via == WP_CRAWL_VIA_ORIGIN;
}

static void aim(const WpMembersSite *site, gboolean via_origin, CURL *easy, struct curl_slist **fields) {
    if (via_origin && site->settings->origin.host == WP_HOST_KEEP) {
        add_field(fields, "Host", wp_origin_authority(site->site));
        add_field(fields, "X-Forwarded-Proto", g_uri_peek_scheme(site->site));
    }
    add_field(fields, "Sec-Fetch-Dest", "empty"); /* so that it is no view when it passes the proxy */
    g_autofree char *url =
        g_strconcat(via_origin ? site->origin : site->site, site->settings->members.check, NULL);
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, *fields);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT, CHECK_SECONDS);
}

void wp_members_check_aim(const WpMembersSite *site, CURL *easy, struct curl_slist **fields) {
    aim(site, goes_via_origin(site), easy, fields);
}

static Answer ask_at(const WpMembersSite *site, gboolean via_origin, const char *credential) {
    struct curl_slist *fields = credential ? curl_slist_append(NULL, credential) : NULL;
    CURL *easy = curl_easy_init();
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* do not wait for a name look-up that timed out */
    curl_easy_setopt(easy, CURLOPT_USERAGENT, WP_USER_AGENT);
    wp_trust_apply(site->trust, easy);
    aim(site, via_origin, easy, &fields);
    Answer answer = {.result = curl_easy_perform(easy)};
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &answer.status);
    curl_easy_cleanup(easy);
    curl_slist_free_all(fields);
    return answer;
}

/* A front proxy that finds nobody behind it has let the request through, and says 502, 503 or 504. */
static Answer ask(const WpMembersSite *site, const char *credential) {
    Answer answer = ask_at(site, goes_via_origin(site), credential);
    gboolean is_down = answer.status ? answer.status >= 502 && answer.status <= 504
                                     : answer.result != CURLE_PEER_FAILED_VERIFICATION;
    if (is_down && site->may_be_down && !goes_via_origin(site)) {
        answer = ask_at(site, TRUE, credential);
        answer.is_origins = TRUE;
    }
    return answer;
}

static gboolean fail(const WpMembersSite *site, const Answer *answer, const char *whom, const char *cure,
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

gboolean wp_members_check_test(const WpMembersSite *site, GError **error) {
    const char *credential = site->settings->members.credential;
    Answer stranger = ask(site, NULL);
    if (!wp_members_check_refuses(stranger.status))
        return fail(site, &stranger, "a stranger",
                    "nobody counts as a member until it names a path that refuses or redirects strangers",
                    error);
    Answer crawler = ask(site, credential);
    if (wp_members_check_admits(crawler.status))
        return TRUE;
    if (crawler.status == 404 || crawler.status == 410 || !wp_members_check_refuses(crawler.status))
        return fail(site, &crawler, "the crawler's account",
                    "name a path that exists, and that answers 200 to a signed-in reader", error);
    /* A path for readers need not know a header that the site gave the crawler alone. */
    return !is_like_a_readers(credential) ||
           fail(site, &crawler, "the crawler's account",
                "renew members.credential, or name a path that answers 200 to every signed-in reader", error);
}
