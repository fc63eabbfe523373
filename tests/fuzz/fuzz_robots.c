/* robots.txt: comments and line endings change nothing, and nothing is barred without a Disallow. */
#include <math.h>

#include "core/robots.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const paths[] = {"/", "/a", "/a/b.html?c=%2F", "/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab"};
    g_autoptr(WpRobots) robots = wp_robots_parse((const char *)data, size);
    double delay = wp_robots_crawl_delay(robots);
    g_assert_true(isfinite(delay) && delay >= 0);
    for (const char *const *sitemap = wp_robots_sitemaps(robots); *sitemap; sitemap++)
        g_assert_null(strpbrk(*sitemap, "\r\n"));

    g_autofree char *text = fuzz_text(data, size);
    g_autoptr(GString) commented = g_string_new(text);
    g_string_replace(commented, "\n", "\r\n# Disallow: /\r\n", 0);
    if (strlen(text) < size || commented->len > WP_ROBOTS_MAX_BYTES)
        return 0;
    g_autoptr(WpRobots) same = wp_robots_parse(commented->str, commented->len);
    for (gsize i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_assert_cmpint(wp_robots_allow(robots, paths[i]), ==, wp_robots_allow(same, paths[i]));
        g_assert_true(wp_robots_allow(robots, paths[i]) || strcasestr(text, "dis"));
    }
    g_assert_true(!wp_robots_tag_has(text, "noindex") || strcasestr(text, "noindex") ||
                  strcasestr(text, "none"));
    return 0;
}
