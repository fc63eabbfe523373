#include "ingest/crawl_queues.h"

static const WpCrawlSettings limits = {.pages = 6, .depth = 2, .variants = 2};

static void test_frontier_gives_each_address_once_in_order(void) {
    g_autoptr(WpFrontier) frontier = wp_frontier_new(&limits);
    wp_frontier_add(frontier, &(WpCrawlTarget){.path = "/a", .depth = 2}, FALSE);
    wp_frontier_add(frontier, &(WpCrawlTarget){.path = "/b"}, FALSE);
    wp_frontier_add(frontier, &(WpCrawlTarget){.path = "/c"}, FALSE);
    wp_frontier_add(frontier, &(WpCrawlTarget){.path = "/soon"}, TRUE);
    wp_frontier_add(frontier, &(WpCrawlTarget){.path = "/a", .depth = 1}, FALSE);
    g_assert_cmpstr(wp_frontier_take(frontier, "/b")->path, ==, "/b");
    g_assert_cmpstr(wp_frontier_next(frontier)->path, ==, "/soon");
    g_assert_cmpuint(wp_frontier_next(frontier)->depth, ==, 1);
    g_assert_cmpstr(wp_frontier_next(frontier)->path, ==, "/c");
    wp_frontier_add(frontier, &(WpCrawlTarget){.path = "/a"}, FALSE);
    g_assert_null(wp_frontier_next(frontier));
}

static void test_frontier_refuses_past_each_limit(void) {
    static const struct {
        WpCrawlTarget target;
        gboolean fits;
    } rows[] = {
        {{.path = "/deep", .depth = 3}, FALSE},
        {{.path = "/deep", .depth = 2}, TRUE},
        {{.path = "/far", .redirects = WP_FRONTIER_MAX_REDIRECTS + 1}, FALSE},
        {{.path = "/a/b/a/b/a/b/a/b/"}, TRUE},
        {{.path = "/a/b/a/b/a/b/a/b/a/"}, FALSE},
        {{.path = "/q?1"}, TRUE},
        {{.path = "/q?2"}, TRUE},
        {{.path = "/q?3"}, FALSE},
        {{.path = "/q"}, TRUE},
        {{.path = "/r?1"}, TRUE},
        {{.path = "/seventh"}, FALSE},
        {{.path = "/q?1"}, TRUE},
    };
    g_autoptr(WpFrontier) frontier = wp_frontier_new(&limits);
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++)
        if (wp_frontier_add(frontier, &rows[i].target, FALSE) != rows[i].fits)
            g_test_fail_printf("row %zu: %s", i, rows[i].target.path);
}

static void expect_recheck(WpRechecks *rechecks, gint64 now, const char *expected) {
    g_autofree char *path = wp_rechecks_take(rechecks, now);
    g_assert_cmpstr(path, ==, expected);
}

static void test_a_recheck_is_merged_and_deferred_but_not_lost(void) {
    g_autoptr(WpRechecks) rechecks = wp_rechecks_new();
    wp_rechecks_ask(rechecks, "/a", FALSE);
    wp_rechecks_ask(rechecks, "/a", FALSE);
    expect_recheck(rechecks, 1, "/a");
    expect_recheck(rechecks, 1, NULL);

    wp_rechecks_ask(rechecks, "/a", FALSE); /* while it is being read */
    wp_rechecks_rest(rechecks, "/a", 1);
    wp_rechecks_rest(rechecks, "/unasked", 1);
    wp_rechecks_ask(rechecks, "/b", FALSE);
    expect_recheck(rechecks, WP_RECHECKS_REST, "/b");
    expect_recheck(rechecks, WP_RECHECKS_REST, NULL);
    expect_recheck(rechecks, WP_RECHECKS_REST + 1, "/a");
    expect_recheck(rechecks, WP_RECHECKS_REST + 1, NULL);
}

static void test_rechecks_are_bounded(void) {
    g_autoptr(WpRechecks) rechecks = wp_rechecks_new();
    for (int i = 0; i <= WP_RECHECKS_MAX_WAITING; i++) {
        g_autofree char *path = g_strdup_printf("/%d", i);
        g_assert_cmpint(wp_rechecks_ask(rechecks, path, FALSE), ==, i < WP_RECHECKS_MAX_WAITING);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
#define ADD(test) g_test_add_func("/crawl-queues/" #test, test_##test)
    ADD(frontier_gives_each_address_once_in_order);
    ADD(frontier_refuses_past_each_limit);
    ADD(a_recheck_is_merged_and_deferred_but_not_lost);
    ADD(rechecks_are_bounded);
    return g_test_run();
}
