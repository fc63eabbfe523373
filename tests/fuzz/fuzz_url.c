/* A page's identity is short, is plain ASCII, and is its own identity. */
#include "core/url.h"
#include "tests/fuzz/fuzz.h"

static void check_names_the_same_page(const WpUrl *url, const char *path) {
    g_autofree char *text = g_strconcat(url->origin, path, NULL);
    g_auto(WpUrl) again = {0};
    g_assert_true(fuzz_is_printable_ascii(text) && !strpbrk(text, "\"<>\\#"));
    g_assert_true(wp_url_parse(&again, NULL, text));
    g_assert_cmpstr(again.origin, ==, url->origin);
    g_assert_cmpstr(again.path, ==, url->path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = fuzz_text(data, size);
    g_auto(WpUrl) url = {0};
    if (!wp_url_parse(&url, "https://site.test/docs/page.html?a=1", text)) {
        g_assert_true(!url.origin && !url.path && !url.spelling);
        return 0;
    }
    g_assert_true(g_str_has_prefix(url.origin, "http://") || g_str_has_prefix(url.origin, "https://"));
    g_assert_null(strpbrk(wp_origin_authority(url.origin), "/@?"));
    g_assert_true(*url.path == '/' && wp_path_folder_length(url.path) > 0);
    check_names_the_same_page(&url, url.path);
    if (url.spelling)
        check_names_the_same_page(&url, url.spelling);

    /* Whatever else an address holds, a token in it keeps it out of the store. */
    g_autofree char *secret = g_strconcat(url.path, strchr(url.path, '?') ? "&" : "?", "token=a1b2c3", NULL);
    g_assert_true(wp_path_is_never_stored(secret));
    g_autofree char *longer = g_strconcat(url.path, strchr(url.path, '?') ? "&" : "?", "page=2", NULL);
    g_assert_true(!wp_path_is_never_stored(url.path) || wp_path_is_never_stored(longer));
    return 0;
}
