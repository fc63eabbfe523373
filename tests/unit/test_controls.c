#include "core/map/survey.h"
#include "core/rank/suggest.h"
#include "site/panel_cache.h"

#define PAGES 30

static const WpRankSettings SETTINGS = {.bonuses = {{1, 0.5, 0.3}}, .min_visitors = 1, .rotates = TRUE};
static const WpAudience STRANGER = {.site = 1};

/* Every page links to every other; each fifth is not public. */
static WpMap *new_map(void) {
    static const WpOwnerRules no_rules = {0};
    WpMap *map = wp_map_new(&no_rules);
    wp_map_put_site(map, 1, "http://site", "/", wp_robots_parse("", 0));
    for (WpPageId id = 1; id <= PAGES; id++) {
        WpPageFacts facts = {.id = id,
                             .site = 1,
                             .kind = WP_COPY_PAGE,
                             .in_sitemap = TRUE,
                             .noindex = id % 5 == 0,
                             .path = g_strdup_printf("/%u", id),
                             .written = g_new(WpWrittenLink, PAGES)};
        for (WpPageId to = 1; to <= PAGES; to++)
            if (to != id)
                facts.written[facts.written_count++] = (WpWrittenLink){to, TRUE};
        wp_map_put_page(map, &facts);
    }
    wp_survey_apply(wp_survey_make(map), map);
    return map;
}

static void put(WpMap *map, WpControls *controls) {
    wp_map_put_controls(map, 1, controls, wp_map_match_controls(map, 1, controls));
}

static WpSelector any_selector(gboolean may_be_pattern) {
    gboolean is_pattern = may_be_pattern && g_test_rand_bit();
    g_autofree char *text =
        is_pattern ? g_strdup_printf(g_test_rand_bit() ? "/%d*" : "/*%d", g_test_rand_int_range(1, 10))
                   : g_strdup_printf("/%d", g_test_rand_int_range(1, PAGES + 1));
    return wp_selector_make(text, is_pattern);
}

static gboolean has_rule(const WpControls *controls, WpControlKind kind, const WpPage *page,
                         const WpPage *to) {
    for (guint i = 0; i < controls->rules[kind]->len; i++) {
        const WpControl *rule = &g_array_index(controls->rules[kind], WpControl, i);
        if (g_pattern_match_simple(rule->pages.text, page->facts.path) &&
            (!to || g_pattern_match_simple(rule->to.text, to->facts.path)))
            return TRUE;
    }
    return FALSE;
}

static void check_list(const WpMap *map, const WpControls *controls, WpPageId id) {
    const WpPage *page = wp_map_page(map, id);
    WpTop list;
    wp_suggest(&list, map, &SETTINGS, &STRANGER, &(WpRankTrail){&id, 1, id});
    for (WpPageId other = 1; other <= PAGES; other++) {
        const WpPage *to = wp_map_page(map, other);
        gboolean is_hidden =
            to == page || id % 5 == 0 || other % 5 == 0 || has_rule(controls, WP_CONTROL_EXCLUDE, to, NULL);
        gboolean is_pinned = has_rule(controls, WP_CONTROL_PIN, page, to);
        gboolean is_blocked = has_rule(controls, WP_CONTROL_BLOCK, page, to);
        if (is_hidden || (is_blocked && !is_pinned))
            g_assert_false(wp_top_has(&list, to));
        else if (is_pinned && !is_blocked)
            g_assert_true(wp_top_has(&list, to));
    }
}

static void test_random_rules_are_obeyed(void) {
    g_autoptr(WpMap) map = new_map();
    for (int round = 0; round < 50; round++) {
        WpControls *controls = wp_controls_new();
        for (int i = 0; i < 20; i++) {
            WpControlKind kind = i < 10 ? WP_CONTROL_PIN : i < 18 ? WP_CONTROL_BLOCK : WP_CONTROL_EXCLUDE;
            WpControl rule = {.kind = kind,
                              .pages = i == 10 ? wp_selector_make("/*", TRUE) : any_selector(TRUE)};
            if (kind != WP_CONTROL_EXCLUDE)
                rule.to = any_selector(kind == WP_CONTROL_BLOCK);
            wp_controls_add(controls, rule);
        }
        put(map, controls);
        for (WpPageId id = 1; id <= PAGES; id++)
            check_list(map, controls, id);
    }
}

static WpPanelAge age_of_kept_panel(WpMap *map, void (*change)(WpMap *map)) {
    WpPanelCache *panels = wp_panel_cache_new();
    const WpPanel *kept = wp_panel_cache_keep(panels, "page", (WpPanel){.stamp = wp_map_stamp(map)}, 1000000);
    for (int i = 0; i < 1000; i++) { /* uses up the second's fresh ones */
        map->version++;
        wp_panel_cache_find(panels, "page", wp_map_stamp(map), 1000000, &kept);
    }
    if (change)
        change(map);
    WpPanelAge age = wp_panel_cache_find(panels, "page", wp_map_stamp(map), 1000000, &kept);
    wp_panel_cache_free(panels);
    return age;
}

static void change_rules(WpMap *map) {
    put(map, wp_controls_new());
}

static void hide_a_page(WpMap *map) {
    WpPage *page = wp_map_page(map, 1);
    page->facts.noindex = TRUE;
    wp_page_classify(map, page);
}

static void forget_a_page(WpMap *map) {
    wp_map_remove_page(map, 2);
}

static void test_a_busy_loop_reuses_no_list_from_before_a_rule(void) {
    g_autoptr(WpMap) map = new_map();
    g_assert_cmpint(age_of_kept_panel(map, NULL), ==, WP_PANEL_WILL_DO);
    g_assert_cmpint(age_of_kept_panel(map, change_rules), ==, WP_PANEL_UNKNOWN);
    g_assert_cmpint(age_of_kept_panel(map, hide_a_page), ==, WP_PANEL_UNKNOWN);
    g_assert_cmpint(age_of_kept_panel(map, forget_a_page), ==, WP_PANEL_UNKNOWN);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/controls/random-rules-are-obeyed", test_random_rules_are_obeyed);
    g_test_add_func("/controls/a-busy-loop-reuses-no-list-from-before-a-rule",
                    test_a_busy_loop_reuses_no_list_from_before_a_rule);
    return g_test_run();
}
