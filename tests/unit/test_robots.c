#include <string.h>

#include "core/robots.h"

static WpRobots *parse(const char *text) {
    return wp_robots_parse(text, strlen(text));
}

static void test_the_right_rule_decides(void) {
#define ANY "User-agent: *\n"
    static const struct {
        const char *name, *text, *path;
        gboolean allowed;
    } rows[] = {
        {"empty file", "", "/a", TRUE},
        {"empty rule", ANY "Disallow:", "/a", TRUE},
        {"prefix", ANY "Disallow: /a", "/about", FALSE},
        {"paths keep their case", ANY "Disallow: /A", "/a", TRUE},
        {"keys do not", "USER-AGENT : *\nDISALLOW :/a # why", "/a", FALSE},
        {"longest wins", ANY "Allow: /a\nDisallow: /a/b", "/a/b/c", FALSE},
        {"longest wins, in any order", ANY "Disallow: /a\nAllow: /a/b", "/a/b/c", TRUE},
        {"allow wins a tie", ANY "Disallow: /a\nAllow: /a", "/a", TRUE},
        {"star", ANY "Disallow: /*?do=", "/wiki/a?do=edit", FALSE},
        {"end", ANY "Disallow: /*.php$", "/a.php.php", FALSE},
        {"not at the end", ANY "Disallow: /*.php$", "/a.php?x", TRUE},
        {"home page only", ANY "Disallow: /\nAllow: /$", "/", TRUE},
        {"raw UTF-8", ANY "Disallow: /caf\xC3\xA9", "/caf%C3%A9", FALSE},
        {"needless escape", ANY "Disallow: /%7ejoe", "/~joe", FALSE},
        {"escaped slash is no slash", ANY "Disallow: /a%2Fb", "/a/b", TRUE},
        {"escaped star", ANY "Disallow: /a%2A", "/a*", FALSE},
        {"rule outside a group", "Disallow: /", "/a", TRUE},
        {"another's group", "User-agent: other\nDisallow: /", "/a", TRUE},
        {"a longer name is another's", "User-agent: wornpath-mirror\nDisallow: /", "/a", TRUE},
        {"ours replaces anyone's", ANY "Disallow: /\nUser-agent: Wornpath/1\nDisallow: /b", "/a", TRUE},
        {"ours, though empty", ANY "Disallow: /\nUser-agent: wornpath\n", "/a", TRUE},
        {"shared group", "User-agent: wornpath\n\nUser-agent: other\nDisallow: /a", "/a", FALSE},
        {"groups merge", ANY "Disallow: /b\nUser-agent: x\nAllow: /\n" ANY "Disallow: /a", "/a", FALSE},
        {"a sitemap ends no group", ANY "Sitemap: /s.xml\nDisallow: /a", "/a", FALSE},
        {"BOM and bare CR", "\xEF\xBB\xBFUser-agent: *\rDisallow: /a\r", "/a", FALSE},
        {"the file itself", ANY "Disallow: /", "/robots.txt", TRUE},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(WpRobots) robots = parse(rows[i].text);
        if (wp_robots_allow(robots, rows[i].path) != rows[i].allowed)
            g_test_fail_printf("row: %s", rows[i].name);
    }
}

static void test_delay_and_sitemaps_are_read(void) {
    g_autoptr(WpRobots) robots =
        parse("Sitemap: http://a.test/1.xml\nUser-agent: x\nCrawl-delay: 9\nDisallow:\n" ANY
              "Crawl-delay: 1.5\nCrawl-delay: nan\nsitemap: /2.xml");
    g_assert_cmpfloat(wp_robots_crawl_delay(robots), ==, 1.5);
    const char *const expected[] = {"http://a.test/1.xml", "/2.xml", NULL};
    g_assert_cmpstrv(wp_robots_sitemaps(robots), expected);

    g_autoptr(WpRobots) empty = wp_robots_parse(NULL, 0);
    g_assert_cmpfloat(wp_robots_crawl_delay(empty), ==, 0);
    g_assert_null(wp_robots_sitemaps(empty)[0]);
}

static void test_a_line_cut_by_the_limit_is_dropped(void) {
    g_autoptr(GString) text = g_string_new(ANY "Disallow: /\n");
    while (text->len < WP_ROBOTS_MAX_BYTES - strlen("Allow: /p"))
        g_string_append_c(text, '\n');
    g_string_append(text, "Allow: /public\n");
    g_autoptr(WpRobots) robots = parse(text->str);
    g_assert_false(wp_robots_allow(robots, "/private"));
}

static char *random_path(GRand *random, const char *alphabet) {
    GString *text = g_string_new("/");
    for (int left = g_rand_int_range(random, 0, 7); left > 0; left--)
        g_string_append_c(text, alphabet[g_rand_int_range(random, 0, (int)strlen(alphabet))]);
    return g_string_free(text, FALSE);
}

static void test_patterns_match_as_globs_do(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 20000; i++) {
        g_autofree char *pattern = random_path(random, "ab*"), *path = random_path(random, "ab");
        gboolean anchored = g_rand_boolean(random);
        g_autofree char *text = g_strconcat(ANY "Disallow: ", pattern, anchored ? "$" : "", NULL);
        g_autofree char *glob = g_strconcat(pattern, anchored ? "" : "*", NULL);
        g_autoptr(WpRobots) robots = parse(text);
        if (wp_robots_allow(robots, path) == g_pattern_match_simple(glob, path))
            g_test_fail_printf("%s against %s", glob, path);
    }
}

static void test_tags_address_us_or_everyone(void) {
    static const struct {
        const char *value;
        gboolean noindex;
    } rows[] = {
        {"noindex", TRUE},
        {"follow,NOINDEX", TRUE},
        {"nofollow noindex", TRUE},
        {"none", TRUE},
        {"wornpath: noindex", TRUE},
        {"otherbot: nofollow, noindex", TRUE},
        {"max-snippet: 5 noindex", TRUE},
        {"index, follow", FALSE},
        {"otherbot: noindex", FALSE},
        {"max-image-preview: none", FALSE},
        {"noimageindex", FALSE},
        {"", FALSE},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++)
        if (wp_robots_tag_has(rows[i].value, "noindex") != rows[i].noindex)
            g_test_fail_printf("row: %s", rows[i].value);
    g_assert_false(wp_robots_tag_has(NULL, "noindex"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/robots/the-right-rule-decides", test_the_right_rule_decides);
    g_test_add_func("/robots/delay-and-sitemaps-are-read", test_delay_and_sitemaps_are_read);
    g_test_add_func("/robots/a-line-cut-by-the-limit-is-dropped", test_a_line_cut_by_the_limit_is_dropped);
    g_test_add_func("/robots/patterns-match-as-globs-do", test_patterns_match_as_globs_do);
    g_test_add_func("/robots/tags-address-us-or-everyone", test_tags_address_us_or_everyone);
    return g_test_run();
}
