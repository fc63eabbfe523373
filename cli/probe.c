#include "cli/probe.h"

#include "core/error.h"
#include "core/version.h"
#include "ingest/trust.h"

#define CONNECT_SECONDS 5L
#define ANSWER_SECONDS 30L
#define MOST_MOVES 3

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)

/* Authorities are parsed only once a URL needs them. */
static gboolean perform(CURL *easy, const WpSettings *settings, WpTrust **trust, const char *url,
                        GError **error) {
    if (!*trust && g_str_equal(wp_origin_scheme(url), "https")) {
        *trust = wp_trust_new(settings->origin.ca_file, error);
        if (!*trust)
            return FALSE;
        wp_trust_apply(*trust, easy);
    }
    char detail[CURL_ERROR_SIZE] = "";
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, WP_USER_AGENT);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT, ANSWER_SECONDS);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, detail);
    CURLcode result = curl_easy_perform(easy);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, NULL);
    return result == CURLE_OK ||
           wp_fail(error, "cannot reach %s: %s; %s", url, *detail ? detail : curl_easy_strerror(result),
                   result == CURLE_PEER_FAILED_VERIFICATION
                       ? "correct its certificate, or name its authority in origin.ca_file"
                       : "start that server, or correct the address");
}

gboolean wp_probe_connect(const WpSettings *settings, const char *origin, GError **error) {
    g_autoptr(WpTrust) trust = NULL;
    g_autoptr(CURL) easy = curl_easy_init();
    curl_easy_setopt(easy, CURLOPT_CONNECT_ONLY, 1L);
    return perform(easy, settings, &trust, origin, error);
}

gboolean wp_probe_home(const WpSettings *settings, const WpUrl *home, const char *origin, GError **error) {
    g_autoptr(WpTrust) trust = NULL;
    g_autoptr(CURL) easy = curl_easy_init();
    g_autofree char *host = g_strconcat("Host: ", wp_origin_authority(home->origin), NULL);
    g_autofree char *address = g_strconcat(origin, home->path, NULL);
    curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    struct curl_slist headers = {host, NULL};
    if (settings->origin.host == WP_HOST_KEEP)
        curl_easy_setopt(easy, CURLOPT_HTTPHEADER, &headers);
    long status = 0;
    if (!perform(easy, settings, &trust, address, error))
        return FALSE;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    if (status == 404)
        return wp_fail(
            error, "the origin answers 404 for %s; paths reach it unchanged, so have it serve the site there",
            home->path);
    if (!settings->crawl.enabled || settings->crawl.via == WP_CRAWL_VIA_ORIGIN ||
        wp_probe_connect(settings, home->origin, error))
        return TRUE;
    g_prefix_error(error, "the crawler goes by the site's address, and ");
    return FALSE;
}

gboolean wp_probe_page(const WpSettings *settings, WpUrl *url, GError **error) {
    g_autoptr(WpTrust) trust = NULL;
    g_autoptr(CURL) easy = curl_easy_init();
    curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    for (int moves = 0; moves < MOST_MOVES; moves++) {
        g_autofree char *address = g_strconcat(url->origin, url->path, NULL);
        if (!perform(easy, settings, &trust, address, error))
            return FALSE;
        char *location = NULL;
        curl_easy_getinfo(easy, CURLINFO_REDIRECT_URL, &location);
        g_auto(WpUrl) moved = {0};
        if (!location || !wp_url_parse(&moved, NULL, location) || !g_str_equal(moved.path, url->path))
            break;
        g_free(url->origin);
        url->origin = g_steal_pointer(&moved.origin);
    }
    return TRUE;
}
