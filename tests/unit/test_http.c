/* What the proxy reads from the heads of requests and answers. */
#include "proxy/relay/policy.h"
#include "proxy/relay/purpose.h"
#include "proxy/relay/validators.h"

#define MOST_HEAD_BYTES 1000
#define OK "HTTP/1.1 200 OK\n"
#define HTML OK "Content-Type: text/html\n"

/* `fields` is "name=value|name=value". The result holds the text that `headers` points to. */
static GStrv add_fields(WpHeaders *headers, const char *fields) {
    GStrv items = g_strsplit(fields, "|", -1);
    for (char **item = items; *item; item++) {
        char *equals = strchr(*item, '=');
        *equals = '\0';
        wp_headers_add(headers, *item, equals + 1);
    }
    return items;
}

/* Adds the blank line that ends the head. */
static gboolean read_head(WpResponse *response, const char *head) {
    g_auto(GStrv) lines = g_strsplit(head, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *whole = g_strconcat(*line, "\r\n", NULL);
        if (!wp_response_add_line(response, whole, strlen(whole), MOST_HEAD_BYTES))
            return FALSE;
    }
    return response->is_complete;
}

static void test_request_check(void) {
    static const struct {
        const char *method, *target, *version, *fields;
        guint status;
        int length;
        gboolean is_chunked;
    } rows[] = {
        {"GET", "/\xc3\xa9?%", "HTTP/1.1", "host=[::1]:80 |X-A=\tcaf\xe9", 0, -1, FALSE},
        {"GET", "/", "HTTP/1.0", "", 0, -1, FALSE},
        {"PUT", "/", "HTTP/1.1", "Host=a|Content-Length=5|content-length=05", 0, 5, FALSE},
        {"PUT", "/", "HTTP/1.1", "Host=a|Transfer-Encoding=Chunked", 0, -1, TRUE},
        {"GET", "/", "HTTP/1.1", "", .status = 400},
        {"GET", "/", "HTTP/1.1", "Host=a|Host=a", .status = 400},
        {"GET", "/", "HTTP/1.1", "Host=a b", .status = 400},
        {"GET", "/", "HTTP/1.1", "Host=a@b", .status = 400},
        {"GET", "", "HTTP/1.1", "Host=a", .status = 400},
        {"GET", "/\x7f", "HTTP/1.1", "Host=a", .status = 400},
        {"G:T", "/", "HTTP/1.1", "Host=a", .status = 400},
        {"GET", "/", "HTTP/1.1", "Host=a|X-A =b", .status = 400},
        {"GET", "/", "HTTP/1.1", "Host=a|X-A=b\rc", .status = 400},
        {"PUT", "/", "HTTP/1.1", "Host=a|Content-Length=5|Content-Length=6", .status = 400},
        {"PUT", "/", "HTTP/1.1", "Host=a|Content-Length=18446744073709551615", .status = 400},
        {"PUT", "/", "HTTP/1.1", "Host=a|Content-Length=0|Transfer-Encoding=chunked", .status = 400},
        {"PUT", "/", "HTTP/1.1", "Host=a|Transfer-Encoding=chunked, gzip", .status = 400},
        {"PUT", "/", "HTTP/1.0", "Transfer-Encoding=chunked", .status = 400},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        WpRequest request = {
            .method = rows[i].method, .version = rows[i].version, .target = (char *)rows[i].target};
        G_GNUC_UNUSED g_auto(GStrv) text = add_fields(&request.headers, rows[i].fields);
        guint status = wp_request_check(&request).status;
        if (status != rows[i].status ||
            (!status && (request.body_length != rows[i].length || request.is_chunked != rows[i].is_chunked)))
            g_test_fail_printf("row %zu: %s", i, rows[i].fields);
        wp_headers_clear(&request.headers);
    }
}

static void test_field_limit(void) {
    WpRequest request = {.method = "GET", .version = "HTTP/1.0", .target = "/"};
    while (request.headers.count < WP_MOST_HEADER_FIELDS)
        wp_headers_add(&request.headers, "X-A", "b");
    g_assert_cmpuint(wp_request_check(&request).status, ==, 0);
    wp_headers_add(&request.headers, "X-A", "b");
    g_assert_cmpuint(wp_request_check(&request).status, ==, 431);
    wp_headers_clear(&request.headers);
}

static void test_connection_limit(void) {
    g_autofree char *longest = g_strnfill(WP_MOST_CONNECTION_BYTES, ',');
    WpRequest request = {.method = "GET", .version = "HTTP/1.0", .target = "/"};
    wp_headers_add(&request.headers, "Connection", longest);
    g_assert_cmpuint(wp_request_check(&request).status, ==, 0);
    wp_headers_add(&request.headers, "Connection", "a");
    g_assert_cmpuint(wp_request_check(&request).status, ==, 431);
    wp_headers_clear(&request.headers);

    g_autofree char *head = g_strconcat(OK "Connection: a", longest, "\n", NULL);
    g_auto(WpResponse) response = {0};
    g_assert_false(read_head(&response, head));
    g_assert_nonnull(strstr(response.fault, "Connection"));
}

static void test_response_head(void) {
    static const struct {
        const char *head;
        guint status; /* 0: refused */
        gint64 length;
        const char *value; /* of X-A */
    } rows[] = {
        {OK "Content-Length: 5\nx-a:\t b c \n", 200, 5, "b c"},
        {"HTTP/1.0 404\nX-A:\n", 404, -1, ""},
        {OK "X-A: b\n \t c\n d\n", 200, -1, "b c d"},
        {OK "X-A : b\rc\n", 200, -1, "b c"},
        {OK "no colon\nContent-Length : 5\n", 200, -1, NULL},
        {OK "Content-Length: 5\nTransfer-Encoding: Chunked\n", 200, -1, NULL},
        {"HTTP/1.1 103 Early Hints\nX-A: b\n\n" OK, 200, -1, NULL},
        {OK "\nX-A: a trailer\n", 200, -1, NULL},
        {.head = "HTTP/2 200\n"},
        {.head = "HTTP/1.1 099 Low\n"},
        {.head = "HTTP/1.1 2000 Long\n"},
        {.head = OK "Content-Length: 5\nContent-Length: 6\n"},
        {.head = OK "Content-Length: -5\n"},
        {.head = OK "Content-Length:\n 5\n"},
        {.head = OK "Transfer-Encoding:\n chunked\n"},
        {.head = OK "Transfer-Encoding: gzip\nTransfer-Encoding: chunked\n"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_auto(WpResponse) response = {0};
        gboolean is_right = read_head(&response, rows[i].head)
                                ? response.status == rows[i].status &&
                                      response.body_length == rows[i].length &&
                                      g_strcmp0(wp_response_header(&response, "X-A"), rows[i].value) == 0
                                : !rows[i].status && response.fault;
        if (!is_right)
            g_test_fail_printf("row %zu", i);
    }
}

static void test_endless_interim_answers_are_refused(void) {
    g_autoptr(GString) head = g_string_new("");
    while (head->len < MOST_HEAD_BYTES)
        g_string_append(head, "HTTP/1.1 100 Continue\n\n");
    g_auto(WpResponse) response = {0};
    g_assert_false(read_head(&response, g_string_append(head, OK)->str));
    g_assert_nonnull(strstr(response.fault, "limits.header_size"));
}

static void test_policy(void) {
    /* Script, Linked style, Inline style, Form, foreign fRame. */
    static const char *const rows[][2] = {
        {"", "SLIFR"},
        {"img-src 'none'; frame-ancestors 'none'", "SLIFR"},
        {"default-src 'none'", "...F."},
        {"DEFAULT-SRC\t'SELF'", "SL.F."},
        {"default-src *", "SL.FR"},
        {"default-src https:", "SL.FR"},
        {"default-src https://site.test 'unsafe-inline'", "SLIF."},
        {"default-src https://site.test.elsewhere.test", "...F."},
        {"default-src https://site.test/", "SL.F."},
        {"default-src http://SITE.test:443/docs/", "SL.F."},
        {"default-src site.test:*", "SL.F."},
        {"default-src *.test/%64ocs/_wornpath/", "SL.F."},
        {"default-src https://*:*", "SL.FR"},
        {"default-src *.site.test s*.test site.test:44 site.test:443x ftp://site.test wss:", "...F."},
        {"default-src site.test/docs site.test/static/ site.test/Docs/", "...F."},
        {"script-src site.test/docs/_wornpath/panel.js", ".LIFR"},
        {"script-src site.test/docs/_wornpath/panel.js site.test/docs/_wornpath/dialog.js", "SLIFR"},
        {"style-src site.test/docs/_wornpath/panel.css; frame-src wornpath.internal", "SL.FR"},
        {"default-src 'none'; default-src *", "...F."},
        {"default-src *, script-src 'none'", ".L.FR"},
        {"script-src 'self' 'strict-dynamic'", ".LIFR"},
        {"script-src 'self'; script-src-elem 'nonce-a'", ".LIFR"},
        {"connect-src 'none'", ".LIFR"},
        {"style-src 'unsafe-inline' 'sha256-a'", "S..FR"},
        {"form-action", "SLI.R"},
        {"child-src 'self'", "SLIF."},
        {"sandbox allow-scripts", ".LI.."},
        {"sandbox allow-scripts allow-same-origin allow-forms", "SLIF."},
    };
    for (gsize i = 0; i < 2 * G_N_ELEMENTS(rows); i++) {
        g_auto(WpHeaders) headers = {0};
        wp_headers_add(&headers, i % 2 ? "Content-Security-Policy-Report-Only" : "content-security-policy",
                       rows[i / 2][0]);
        WpAllowed may = wp_csp_allowed(&headers, "https://site.test", "/docs/");
        char got[] = {".S"[may.script], ".L"[may.linked_style],  ".I"[may.inline_style],
                      ".F"[may.form],   ".R"[may.foreign_frame], '\0'};
        /* Of two ways to style the panel, a report-only policy gets the one that it does not report. */
        const char *if_reported = g_str_has_prefix(rows[i / 2][1] + 1, ".I") ? "S.IFR" : "SLIFR";
        if (!g_str_equal(got, i % 2 ? if_reported : rows[i / 2][1]))
            g_test_fail_printf("row: %s gives %s", rows[i / 2][0], got);
    }
}

static void test_policy_is_mended_for_a_tag(void) {
#define BASE "https://links.site.test"
    /* A ! stands for the need of a nonce. */
    static const char *const rows[][2] = {
        {"img-src 'none'; form-action 'none'; style-src 'self'", ""},
        {"default-src https:", ""},
        {"default-src *.site.test", ""},
        {"default-src HTTP://Links.Site.Test:*", ""},
        {"default-src links.site.test:443/_wornpath/", ""},
        {"default-src links.site.test/_wornpath/panel.js",
         "script-src links.site.test/_wornpath/panel.js " BASE
         ";\nconnect-src links.site.test/_wornpath/panel.js " BASE ";\n"},
        {"script-src links.site.test:8443 site.test",
         "script-src links.site.test:8443 site.test " BASE ";\n"},
        {"Default-Src 'NONE'", "script-src " BASE ";\nconnect-src " BASE ";\n"},
        {"script-src *; script-src-elem 'self'  'sha256-Ab='",
         "script-src-elem 'self' 'sha256-Ab=' " BASE ";\n"},
        {"default-src *, connect-src wss://links.site.test", "connect-src wss://links.site.test " BASE ";\n"},
        {"script-src 'nonce-a' 'strict-dynamic' https:", "!"},
    };
    const WpUrl script = {BASE, "/_wornpath/panel.js?v=1", NULL};
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GString) lines = g_string_new("");
        if (wp_csp_mend(rows[i][0], "https://site.test", &script, FALSE, lines))
            g_string_append_c(lines, '!');
        g_assert_cmpstr(lines->str, ==, rows[i][1]);
    }
    g_autoptr(GString) lines = g_string_new("");
    g_assert_false(
        wp_csp_mend("script-src 'nonce-a' 'strict-dynamic'", "https://site.test", &script, TRUE, lines));
    g_assert_false(wp_csp_mend("default-src 'self'", BASE, &script, FALSE, lines));
    g_assert_false(wp_csp_mend("script-src 'nonce-a'", "https://site.test", &script, TRUE, lines));
    g_assert_cmpstr(lines->str, ==, "");
    g_assert_false(wp_csp_mend("script-src 'sha256-a'", "https://site.test", &script, TRUE, lines));
    g_assert_cmpstr(lines->str, ==, "script-src 'sha256-a' " BASE ";\n");
}

static void test_etags(void) {
    static const char *const tags[] = {"\"a\"", "\"\"",       "\"a,b\"", "\",a\"",     "\"a-wp\"",
                                       "bare",  "\"a\"-gzip", "W/\"a\"", "W/\"a-wp\"", "W/\"\""};
    for (gsize i = 0; i < G_N_ELEMENTS(tags); i++) {
        g_autofree char *marked = wp_etag_mark(tags[i]);
        g_autofree char *held = g_strdup_printf("W/\"other\", %s, \"last\",%s", marked, marked);
        g_autofree char *expected = g_strdup_printf("W/\"other\", %s, \"last\", %s", tags[i], tags[i]);
        g_autofree char *restored = wp_etag_restore(held);
        if (!g_str_has_prefix(marked, "W/\"") || g_str_equal(marked, tags[i]) ||
            g_strcmp0(restored, expected) != 0)
            g_test_fail_printf("row: %s gives %s", tags[i], restored);
    }
    g_assert_null(wp_etag_restore("*, \"a-wp\", W/\"\", W/\"a"));
}

static void test_purpose(void) {
    static const struct {
        const char *method, *fields;
        WpPurpose purpose;
    } rows[] = {
        {"GET", "Sec-Fetch-Dest=document", WP_PURPOSE_NAVIGATION},
        {"GET", "Upgrade-Insecure-Requests=1|X-Requested-With=org.example.app", WP_PURPOSE_NAVIGATION},
        {"GET", "Accept=text/html,application/xml;q=0.9", WP_PURPOSE_NAVIGATION},
        {"GET", "Sec-Fetch-Dest=empty|Sec-Fetch-Mode=navigate", WP_PURPOSE_NAVIGATION},
        {"GET", "Sec-Fetch-Dest=empty|Referer=https://a.test/worker.js?v=1", WP_PURPOSE_PRECACHE},
        {"GET", "Sec-Fetch-Dest=empty|Sec-Purpose=prefetch", WP_PURPOSE_UNKNOWN},
        {"GET", "User-Agent=curl/8|Accept=*/*", WP_PURPOSE_UNKNOWN},
        {"HEAD", "", WP_PURPOSE_UNKNOWN},
        {"POST", "Sec-Fetch-Dest=document", WP_PURPOSE_OTHER},
        {"GET", "Sec-Fetch-Dest=iframe|Upgrade-Insecure-Requests=1", WP_PURPOSE_OTHER},
        {"GET", "Sec-Fetch-Dest=empty|Sec-Fetch-Mode=cors", WP_PURPOSE_OTHER},
        {"GET", "User-Agent=Mozilla/5.0|Accept-Language=en|Accept=*/*", WP_PURPOSE_OTHER},
        {"GET", "X-Requested-With=XMLHttpRequest", WP_PURPOSE_OTHER},
        {"GET", "hx-request=true", WP_PURPOSE_OTHER},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        WpRequest request = {.method = rows[i].method};
        G_GNUC_UNUSED g_auto(GStrv) text = add_fields(&request.headers, rows[i].fields);
        if (wp_request_purpose(&request) != rows[i].purpose)
            g_test_fail_printf("row: %s %s", rows[i].method, rows[i].fields);
        wp_headers_clear(&request.headers);
    }
}

static void test_skip_reason(void) {
    static const struct {
        const char *head;
        WpSkip reason;
    } rows[] = {
        {OK "Content-Type: TEXT/HTML ;charset=koi8-r\n", WP_SKIP_NONE},
        {HTML "Content-Encoding: X-Gzip\nContent-Disposition: inline; filename=a\n", WP_SKIP_NONE},
        {"HTTP/1.1 206 Partial Content\nContent-Type: text/html\n", WP_SKIP_STATUS},
        {OK, WP_SKIP_NOT_HTML},
        {OK "Content-Type: text/html-patch\n", WP_SKIP_NOT_HTML},
        {HTML "Content-Type: text/plain\n", WP_SKIP_NOT_HTML},
        {HTML "Content-Disposition: unknown\n", WP_SKIP_DOWNLOAD},
        {HTML "Content-Encoding: gzip\nContent-Encoding: gzip\n", WP_SKIP_ENCODING},
        {HTML "Content-Encoding: identity\nContent-Encoding: br\n", WP_SKIP_ENCODING},
        {OK "Content-Type: text/html; charset=\"UTF-16BE\"\n", WP_SKIP_CHARSET},
        {HTML "Cache-Control: public\nCache-Control: max-age=1,no-transform\n", WP_SKIP_NO_TRANSFORM},
        {HTML "Signature: a\n", WP_SKIP_SIGNED},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_auto(WpResponse) response = {0};
        if (!read_head(&response, rows[i].head) ||
            wp_panel_skip_reason(&(WpRequest){.method = "GET"}, &response) != rows[i].reason)
            g_test_fail_printf("row %zu", i);
    }
}

static char *random_name(GRand *chance) {
    char *name = g_strnfill((gsize)g_rand_int_range(chance, 1, 4), ' ');
    for (char *c = name; *c; c++)
        *c = "aAbB-^~"[g_rand_int_range(chance, 0, 7)];
    return name;
}

static void test_fields_are_found_in_any_case(void) {
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
        g_auto(WpHeaders) headers = {0};
        g_autofree char *wanted = random_name(chance);
        const char *first = NULL;
        for (int left = g_rand_int_range(chance, 0, 12); left > 0; left--) {
            char *name = random_name(chance);
            g_ptr_array_add(names, name);
            wp_headers_add(&headers, name, name);
            first = !first && g_ascii_strcasecmp(name, wanted) == 0 ? name : first;
        }
        g_autofree char *joined = wp_headers_join(&headers, wanted);
        g_assert_true(wp_headers_get(&headers, wanted) == first);
        g_assert_cmpint(joined != NULL, ==, first != NULL);
        g_assert_cmpint(wp_headers_list_has(&headers, wanted, wanted), ==, first != NULL);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/request/ambiguous-heads-are-refused", test_request_check);
    g_test_add_func("/request/fields-are-limited", test_field_limit);
    g_test_add_func("/request/connection-is-limited", test_connection_limit);
    g_test_add_func("/request/fields-are-found-in-any-case", test_fields_are_found_in_any_case);
    g_test_add_func("/request/purpose", test_purpose);
    g_test_add_func("/response/head", test_response_head);
    g_test_add_func("/response/endless-interim-answers-are-refused",
                    test_endless_interim_answers_are_refused);
    g_test_add_func("/response/policy-limits-what-is-added", test_policy);
    g_test_add_func("/response/policy-limits-what-is-added-is-mended-for-a-tag",
                    test_policy_is_mended_for_a_tag);
    g_test_add_func("/response/etags-come-back-as-they-were", test_etags);
    g_test_add_func("/response/skip-reason", test_skip_reason);
    return g_test_run();
}
