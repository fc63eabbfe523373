/* Several sites in one map: whose an address is, whose rules hold, and what partners may be shown. */
#include "core/learn/learning.h"
#include "core/map/survey.h"
#include "core/rank/suggest.h"

#define HOST "http://host"

enum {
    OUTER = 1,
    DOCS,
    BLOG
};
enum {
    HOME = 1,
    ABOUT,
    DOCS_HOME,
    GUIDE,
    DOCS_MEMBERS,
    DOCS_ORPHAN,
    BLOG_HOME,
    SPARE
};

static const WpOwnerRules no_rules = {0};
static const WpOwnerRules docs_rules = {.member_prefixes = (char *[]){"/docs/team/", NULL}};
static const WpLearnSettings usual = {
    {{1, 0.5, 0.3}}, .min_visitors = 1, .most_links = 99, .most_visitors = 99};
static const WpLearnSettings docs_learn = {{{1, 0.5, 0.3}}, .half_life = 1, .min_visitors = 3};
static const WpSiteRules site_rules[] = {{&(const WpUrl){HOST, "/docs/", NULL}, &docs_rules, &docs_learn},
                                         {&(const WpUrl){HOST, "/", NULL}, &no_rules, &usual}};
static const WpAudience anyone = {.clearance = WP_VISIBILITY_PUBLIC};

static void put_site(WpMap *map, WpSiteId id, const char *origin, const char *folder) {
    wp_map_put_site(map, id, origin, folder, wp_robots_parse("", 0));
    wp_map_add_origin(map, id, origin, folder);
    wp_map_match_rules(map);
}

/* `links` ends with 0. */
static WpPage *put_page(WpMap *map, WpSiteId site, WpPageId id, const char *path, const WpPageId *links) {
    WpPageFacts facts = {.id = id, .site = site, .path = g_strdup(path), .kind = WP_COPY_PAGE};
    facts.written = g_new0(WpWrittenLink, SPARE);
    for (; links && *links; links++)
        facts.written[facts.written_count++] = (WpWrittenLink){*links, TRUE};
    return wp_map_put_page(map, &facts);
}

static void survey(WpMap *map) {
    wp_survey_apply(wp_survey_make(map), map);
}

static WpMap *three_sites(void) {
    WpMap *map = wp_map_new(&no_rules);
    wp_map_set_site_rules(map, site_rules, G_N_ELEMENTS(site_rules));
    put_site(map, OUTER, HOST, "/");
    put_site(map, DOCS, HOST, "/docs/");
    put_site(map, BLOG, "http://blog", "/");
    put_page(map, OUTER, HOME, "/", (WpPageId[]){ABOUT, DOCS_ORPHAN, 0});
    put_page(map, OUTER, ABOUT, "/about", NULL);
    put_page(map, DOCS, DOCS_HOME, "/docs/", (WpPageId[]){GUIDE, DOCS_MEMBERS, 0});
    put_page(map, DOCS, GUIDE, "/docs/guide", NULL);
    put_page(map, DOCS, DOCS_MEMBERS, "/docs/team/plan", NULL);
    put_page(map, DOCS, DOCS_ORPHAN, "/docs/orphan", NULL);
    put_page(map, BLOG, BLOG_HOME, "/", NULL);
    survey(map);
    return map;
}

static WpSiteId site_at(const WpMap *map, char *origin, char *path) {
    const WpMapSite *site = wp_map_find_site(map, &(WpUrl){origin, path, NULL});
    return site ? site->id : 0;
}

static void click(WpLearning *learning, guint64 visitor, WpPageId from, WpPageId to) {
    wp_learning_apply(
        learning, &(WpEvent){1, 1000, visitor, 0, visitor, WP_EVENT_VIEW, to, from, WP_VIEW_SERVED}, FALSE);
}

static void test_longest_folder_wins(void) {
    g_autoptr(WpMap) map = three_sites();
    g_assert_cmpuint(site_at(map, HOST, "/docs/a"), ==, DOCS);
    g_assert_cmpuint(site_at(map, HOST, "/docs"), ==, OUTER);
    g_assert_cmpuint(site_at(map, HOST, "/docsets/"), ==, OUTER);
    g_assert_cmpuint(site_at(map, "http://blog", "/docs/a"), ==, BLOG);
    g_assert_cmpuint(site_at(map, "http://other", "/"), ==, 0);
    put_site(map, BLOG, "http://blog", "/posts/");
    g_assert_cmpuint(site_at(map, "http://blog", "/docs/a"), ==, 0);
}

static void test_nothing_crosses_sites(void) {
    g_autoptr(WpMap) map = three_sites();
    g_assert_false(wp_may_show_id(map, DOCS_ORPHAN, &anyone));
    g_assert_cmpuint(wp_map_page(map, DOCS_ORPHAN)->cited_by[0], ==, 0);
    const WpCopyKind kinds[] = {WP_COPY_PAGE, WP_COPY_MOVED, WP_COPY_DETOUR};
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const WpPage *about = wp_map_put_page(map, &(WpPageFacts){.id = ABOUT,
                                                                  .site = OUTER,
                                                                  .path = g_strdup("/about"),
                                                                  .kind = kinds[i],
                                                                  .target = DOCS_ORPHAN});
        survey(map);
        g_assert_cmpuint(about->merged_into, ==, 0);
        g_assert_true(wp_map_destination(map, ABOUT) == (kinds[i] == WP_COPY_PAGE ? about : NULL));
        g_assert_false(wp_may_show_id(map, DOCS_ORPHAN, &anyone));
    }
}

static void test_a_new_inner_site_takes_its_pages(void) {
    g_autoptr(WpMap) map = three_sites();
    put_page(map, BLOG, BLOG_HOME, "/", (WpPageId[]){SPARE, 0});
    wp_map_set_arrivals(map, put_page(map, BLOG, SPARE, "/shop/hat", NULL), 5, 5);
    survey(map);
    g_assert_true(wp_may_show_id(map, SPARE, &anyone));
    put_site(map, BLOG + 1, "http://blog", "/shop/");
    g_assert_false(wp_may_show_id(map, SPARE, &anyone));
    const WpPage *moved = put_page(map, BLOG + 1, SPARE, "/shop/hat", NULL);
    g_assert_true(wp_map_find(map, &(WpUrl){"http://blog", "/shop/hat", NULL}) == moved);
    g_assert_false(wp_may_show(moved, &anyone));
    g_assert_cmpuint(g_hash_table_size(wp_map_site(map, BLOG)->pages), ==, 1);
    g_assert_cmpuint(wp_map_site_arrivals(wp_map_site(map, BLOG), WP_VISIBILITY_UNLISTED), ==, 0);
    g_assert_cmpuint(wp_map_site_arrivals(wp_map_site(map, BLOG + 1), WP_VISIBILITY_UNLISTED), ==, 5);
}

static void test_rules_come_with_a_later_origin(void) {
    g_autoptr(WpMap) map = wp_map_new(&no_rules);
    wp_map_set_site_rules(map, site_rules, G_N_ELEMENTS(site_rules));
    put_site(map, OUTER, HOST, "/");
    g_assert_true(wp_map_site(map, OUTER)->rules == &no_rules); /* though both homes find it */
    put_site(map, DOCS, "http://elsewhere", "/docs/");
    put_page(map, DOCS, DOCS_HOME, "/docs/", (WpPageId[]){DOCS_MEMBERS, 0});
    const WpPage *plan = put_page(map, DOCS, DOCS_MEMBERS, "/docs/team/plan", NULL);
    survey(map);
    g_assert_true(wp_may_show(plan, &anyone));
    wp_map_add_origin(map, DOCS, HOST, "/docs/");
    wp_map_match_rules(map);
    g_assert_false(wp_may_show(plan, &anyone));
    g_assert_cmpint(wp_visibility_of(plan), ==, WP_VISIBILITY_MEMBERS);
    survey(map);
    g_assert_true(wp_may_show_id(map, DOCS_HOME, &anyone));
}

static void test_each_site_learns_by_its_own_settings(void) {
    g_autoptr(WpMap) map = three_sites();
    g_autoptr(WpLearning) learning = wp_learning_new(map, &usual);
    click(learning, 1, HOME, ABOUT);
    click(learning, 3, DOCS_HOME, GUIDE);
    g_assert_cmpuint(wp_map_page(map, ABOUT)->popularity, ==, 1);
    g_assert_cmpuint(wp_map_page(map, GUIDE)->popularity, ==, 0);
    g_assert_cmpfloat(wp_map_page(map, HOME)->links.scale, ==, 1);
    g_assert_cmpfloat(wp_map_page(map, DOCS_HOME)->links.scale, ==, 2);
}

static void assert_shown(const WpMap *map, const WpAudience *audience, WpPageId id, gboolean is_shown) {
    g_assert_cmpint(wp_may_show(wp_map_page(map, id), audience), ==, is_shown);
    g_assert_cmpint(wp_may_show_id(map, id, audience), ==, is_shown);
}

static void test_partners_show_public_pages_alone(void) {
    g_autoptr(WpMap) map = three_sites();
    WpAudience audience = {WP_VISIBILITY_UNLISTED, OUTER, .sees_excluded = TRUE, .partner_count = 1,
                           .partners = {DOCS}};
    for (WpPageId id = 1; id <= SPARE; id++)
        assert_shown(map, &audience, id, id <= GUIDE);
    g_assert_cmpuint(wp_pages_shown_to(map, &audience), ==, 4);
    g_assert_false(wp_may_list_from(wp_map_page(map, GUIDE), &audience));
    wp_map_withhold(map, GUIDE);
    assert_shown(map, &audience, GUIDE, FALSE);
    wp_map_release(map, GUIDE);
    wp_map_page(map, GUIDE)->scope_length = 6;
    audience.scope = (WpScope){"/v2/", 4};
    assert_shown(map, &audience, GUIDE, TRUE);
    WpControls *controls = wp_controls_new();
    wp_controls_add(controls,
                    (WpControl){.kind = WP_CONTROL_EXCLUDE, .pages = wp_selector_make("/docs/guide", FALSE)});
    wp_map_put_controls(map, DOCS, controls, wp_map_match_controls(map, DOCS, controls));
    assert_shown(map, &audience, GUIDE, FALSE);
}

static void test_a_clicked_partner_page_is_offered(void) {
    g_autoptr(WpMap) map = three_sites();
    g_autoptr(WpLearning) learning = wp_learning_new(map, &usual);
    click(learning, 1, HOME, GUIDE);
    click(learning, 3, GUIDE, DOCS_HOME); /* too few visitors for that site */
    const WpRankSettings settings = {.bonuses = usual.bonuses, .min_visitors = 1};
    WpAudience audience = {.site = OUTER, .partners = {DOCS}};
    for (; audience.partner_count <= 1; audience.partner_count++) {
        WpTop list;
        wp_suggest(&list, map, &settings, &audience, &(WpRankTrail){.trail = &(WpPageId){HOME}, .length = 1});
        g_auto(WpListing) listing = {0};
        wp_listing_init(&listing, map, &list, &audience, "http://alias");
        g_assert_cmpuint(listing.count, ==, 1 + audience.partner_count);
        for (const WpListed *item = listing.items; item < listing.items + listing.count; item++)
            g_assert_cmpstr(item->url, ==, item->page == ABOUT ? "http://alias/about" : HOST "/docs/guide");
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sites/longest-folder-wins", test_longest_folder_wins);
    g_test_add_func("/sites/nothing-crosses", test_nothing_crosses_sites);
    g_test_add_func("/sites/new-inner-site", test_a_new_inner_site_takes_its_pages);
    g_test_add_func("/sites/later-origin", test_rules_come_with_a_later_origin);
    g_test_add_func("/sites/own-settings", test_each_site_learns_by_its_own_settings);
    g_test_add_func("/sites/partners-public-alone", test_partners_show_public_pages_alone);
    g_test_add_func("/sites/partner-offered", test_a_clicked_partner_page_is_offered);
    return g_test_run();
}
