#include <math.h>

#include "core/fit/corpus.h"
#include "core/fit/grouping.h"
#include "core/fit/tuning.h"
#include "core/map/survey.h"

#define PAGES 24

static void add_link(WpGroups *groups, WpPageId from, WpPageId to, float first, float second) {
    g_array_append_vals(groups->links, &(WpGroupLink){from, to, .clicks = {first, second}}, 1);
}

static void test_a_click_shifts_membership_and_membership_the_next_chance(void) {
    g_autoptr(WpGroups) groups = wp_groups_new(2, 0);
    add_link(groups, 1, 3, 10, 70);
    add_link(groups, 1, 2, 70, 10);
    add_link(groups, 0, 1, 80, 80);
    wp_groups_settle(groups);
    WpMembership reader = wp_membership_begin(groups);
    g_assert_cmpfloat_with_epsilon(wp_membership_lift(&reader, groups, 1, 2), 1, 1e-6);
    /* (70 + 20 * 0.5) / (80 + 20) = 0.8 for the first group, and 0.2 for the second. */
    wp_membership_follow(&reader, groups, 1, 2);
    g_assert_cmpfloat_with_epsilon(reader.of[0], 0.8, 1e-6);
    g_assert_cmpfloat_with_epsilon(0.5 * wp_membership_lift(&reader, groups, 1, 2), 0.8 * 0.8 + 0.2 * 0.2,
                                   1e-6);
    wp_membership_follow(&reader, groups, 2, 9);
    g_assert_cmpfloat_with_epsilon(reader.of[0], 0.8, 1e-6);
    g_assert_cmpfloat(wp_membership_lift(&reader, groups, 2, 9), ==, 1);
}

/* Each digit is a page. */
static void add_paths(GPtrArray *paths, const char *pages, guint times) {
    for (guint i = 0; i < times; i++) {
        GArray *path = g_array_new(FALSE, FALSE, sizeof(WpPageId));
        for (const char *page = pages; *page; page++)
            g_array_append_vals(path, &(WpPageId){(WpPageId)(*page - '0')}, 1);
        g_ptr_array_add(paths, path);
    }
}

static GPtrArray *paths_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

static void test_groups_that_the_trail_alone_foretells_are_of_no_use(void) {
    g_autoptr(GPtrArray) paths = paths_new();
    for (int i = 0; i < 100; i++) {
        add_paths(paths, "134", 1);
        add_paths(paths, "235", 1);
    }
    WpPrediction foresight;
    g_autoptr(WpGroups) groups = wp_find_groups(paths, paths, 1, NULL, &foresight);
    g_assert_cmpuint(groups->count, ==, 2);
    g_assert_cmpfloat_with_epsilon(groups->sizes[0], 100, 0.5);
    g_assert_cmpfloat(foresight.scores[WP_PREDICT_SHARED], ==, (1 + 1 + 1 + 0.5) / 4);
    for (int way = WP_PREDICT_SUM; way < WP_PREDICT_WAYS; way++)
        g_assert_cmpfloat(foresight.scores[way], ==, 1);
    g_assert_false(wp_groups_predict_better(&foresight));
}

static void test_any_visits_give_groups_that_hold_them_all(void) {
    for (guint32 round = 0; round < 40; round++) {
        g_autoptr(GPtrArray) paths = paths_new();
        int pages = g_test_rand_int_range(1, 10);
        for (int visits = g_test_rand_int_range(1, 40); visits > 0; visits--) {
            char path[2 * WP_CORPUS_PATH] = "";
            for (int step = g_test_rand_int_range(2, sizeof path); step-- > 0;)
                path[step] = (char)('1' + g_test_rand_int_range(0, pages));
            add_paths(paths, path, 1);
        }
        WpPrediction foresight;
        g_autoptr(WpGroups) groups = wp_find_groups(paths, paths, round, NULL, &foresight);
        double visits = 0;
        for (guint group = 0; group < groups->count; group++)
            visits += groups->sizes[group];
        g_assert_cmpfloat_with_epsilon(visits, paths->len, 1e-3);
        g_assert_true(isfinite(foresight.leads[WP_PREDICT_LIFT].margin));
    }
}

static void test_a_sample_spans_the_paths(void) {
    g_autoptr(GPtrArray) paths = paths_new();
    add_paths(paths, "123", 100);
    g_autoptr(GPtrArray) all = wp_paths_sample(paths, 200);
    g_autoptr(GPtrArray) few = wp_paths_sample(paths, 19);
    g_assert_cmpuint(all->len, ==, 100);
    g_assert_cmpuint(few->len, ==, 10);
    g_assert_true(few->pdata[9] == paths->pdata[90]);
    g_autofree char *endless = g_strnfill(5000, '1');
    add_paths(paths, endless, 1);
    g_autoptr(GPtrArray) cut = wp_paths_sample(paths, 400);
    g_assert_cmpuint(((GArray *)cut->pdata[100])->len, ==, 200);
}

static void test_a_gain_is_judged_visit_by_visit(void) {
    g_autoptr(GArray) before = g_array_new(FALSE, FALSE, sizeof(WpVisitOutcome));
    g_autoptr(GArray) after = g_array_new(FALSE, FALSE, sizeof(WpVisitOutcome));
    for (guint i = 0; i < 4; i++) {
        g_array_append_vals(before, &(WpVisitOutcome){100, 50, 0, 20 * i}, 1);
        g_array_append_vals(after, &(WpVisitOutcome){100, 49, 0, 20 * i + 1 + i % 2}, 1);
    }
    WpScores gain = wp_outcomes_gain(before, after);
    g_assert_cmpfloat(gain.clicks_saved.value, ==, 1.5);
    g_assert_cmpfloat_with_epsilon(gain.clicks_saved.margin, 1.96 * sqrt(1.0 / 3) / 2, 1e-9);
    g_assert_cmpfloat_with_epsilon(gain.next.value, -0.01, 1e-9);
}

static void test_verdicts(void) {
    static const struct {
        const char *name;
        double clicks, next;
        WpTuningVerdict tuning;
        gboolean groups_are_worse;
    } rows[] = {
        {"a clear gain", 0.03, 0, WP_TUNING_BETTER, FALSE},
        {"within chance", 0.01, -0.001, WP_TUNING_PERHAPS_BETTER, FALSE},
        {"no change", 0, 0.1, WP_TUNING_NO_BETTER, FALSE},
        {"a clear loss", -0.03, 0.1, WP_TUNING_NO_BETTER, TRUE},
        {"a few next pages lost", 0.03, -0.01, WP_TUNING_BETTER, TRUE},
        {"many lost", 1, -0.03, WP_TUNING_LOSES_NEXT, TRUE},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        WpScores gain = {.clicks_saved = {rows[i].clicks, 0.02}, .next = {rows[i].next, 0.005}};
        if (wp_tuning_verdict(&gain) != rows[i].tuning ||
            wp_groups_serve_worse(&gain) != rows[i].groups_are_worse)
            g_test_fail_printf("row: %s", rows[i].name);
    }
}

/* Each fifth page is not public, each seventh was merged into the one before, and links to each third have
 * one visitor. */
static WpMap *new_map(void) {
    static const WpOwnerRules no_rules = {0};
    WpMap *map = wp_map_new(&no_rules);
    wp_map_put_site(map, 1, "http://site", "/", wp_robots_parse("", 0));
    for (WpPageId id = 1; id <= PAGES; id++) {
        WpPageFacts facts = {.id = id,
                             .site = 1,
                             .kind = id % 7 ? WP_COPY_PAGE : WP_COPY_MOVED,
                             .target = id % 7 ? 0 : id - 1,
                             .in_sitemap = TRUE,
                             .noindex = id % 5 == 0,
                             .path = g_strdup_printf("/%u", id)};
        WpPage *page = wp_map_put_page(map, &facts);
        for (WpPageId to = 1; to <= PAGES; to++)
            if (to != id)
                *wp_map_link(map, page, to) = (WpLink){
                    to, {(float)g_test_rand_int_range(1, 9)}, {1}, .visitors = to % 3 || to == 6 ? 3 : 1};
    }
    wp_survey_apply(wp_survey_make(map), map);
    return map;
}

static gboolean are_alike(const WpTop *left, const WpTop *right) {
    gboolean alike = left->count == right->count;
    for (guint i = 0; alike && i < left->count; i++)
        alike = left->items[i].page == right->items[i].page && left->items[i].score == right->items[i].score;
    return alike;
}

static void test_groups_offer_only_what_the_shared_map_may(void) {
    static const WpRankSettings settings = {.bonuses = {{1, 0.5, 0.3}}, .min_visitors = 3};
    static const WpAudience stranger = {.site = 1};
    g_autoptr(WpMap) map = new_map();
    g_autoptr(WpGroups) groups = wp_groups_new(2, WP_VISIBILITY_PUBLIC);
    for (WpPageId from = 0; from <= PAGES; from++)
        for (WpPageId to = 1; to <= PAGES + 1; to++)
            add_link(groups, from, to, (float)g_test_rand_int_range(0, 99),
                     (float)g_test_rand_int_range(0, 99));
    wp_groups_settle(groups);
    for (WpPageId earlier = 8; earlier <= PAGES; earlier++) {
        const WpRankTrail reader = {(const WpPageId[]){earlier, 1 + earlier % 2}, 2, 0};
        WpTop shared;
        WpTop own;
        wp_suggest(&shared, map, &settings, &stranger, &reader);
        wp_map_site(map, 1)->fit.groups = groups;
        wp_suggest(&own, map, &settings, &stranger, &reader);
        wp_map_site(map, 1)->fit.groups = NULL;
        g_assert_cmpint(are_alike(&shared, &own), ==, !wp_may_show(wp_map_resolve(map, earlier), &stranger));
        g_assert_cmpuint(own.count, >, 0);
        for (guint i = 0; i < own.count; i++) {
            WpPageId id = own.items[i].page->facts.id;
            g_assert_true(id % 5 && id % 7 && (id % 3 || id == 6));
        }
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/fitting/membership", test_a_click_shifts_membership_and_membership_the_next_chance);
    g_test_add_func("/fitting/baselines", test_groups_that_the_trail_alone_foretells_are_of_no_use);
    g_test_add_func("/fitting/any-visits", test_any_visits_give_groups_that_hold_them_all);
    g_test_add_func("/fitting/sample", test_a_sample_spans_the_paths);
    g_test_add_func("/fitting/gain", test_a_gain_is_judged_visit_by_visit);
    g_test_add_func("/fitting/verdicts", test_verdicts);
    g_test_add_func("/fitting/served", test_groups_offer_only_what_the_shared_map_may);
    return g_test_run();
}
