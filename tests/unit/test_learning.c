#include <math.h>

#include "core/learn/learning.h"
#include "core/learn/new_pages.h"
#include "core/learn/voters.h"
#include "core/learn/votes.h"
#include "core/map/survey.h"
#include "core/rank/suggest.h"

enum {
    HOME = 1,
    A,
    B,
    C,
    D,
    E,
    PAGE_END
};
#define NOON ((gint64)20000 * WP_SECONDS_A_DAY * 1000 + 43200000)

typedef struct {
    WpLearnSettings settings;
    WpMap *map;
    WpLearning *learning;
    gint64 time, events;
} World;

static void put_page(World *world, WpPageId id, WpCopyKind kind, WpPageId target) {
    WpPageFacts facts = {.id = id,
                         .site = 1,
                         .kind = kind,
                         .target = target,
                         .in_sitemap = TRUE,
                         .path = id == HOME ? g_strdup("/") : g_strdup_printf("/%u", id)};
    wp_map_put_page(world->map, &facts);
    wp_survey_apply(wp_survey_make(world->map), world->map);
}

static void set_up(World *world, G_GNUC_UNUSED const void *data) {
    static const WpOwnerRules no_rules = {0};
    *world = (World){
        .settings = {.bonuses = {{1, 0.5, 0.3}}, .dwell = TRUE, .most_links = 100, .most_visitors = 1000},
        .map = wp_map_new(&no_rules),
        .time = NOON};
    wp_map_put_site(world->map, 1, "http://site", "/", wp_robots_parse("", 0));
    for (WpPageId id = HOME; id < PAGE_END; id++)
        put_page(world, id, WP_COPY_PAGE, 0);
    world->learning = wp_learning_new(world->map, &world->settings);
}

static void tear_down(World *world, G_GNUC_UNUSED const void *data) {
    wp_learning_free(world->learning);
    wp_map_free(world->map);
}

static WpViewUpdate tell(World *world, WpEvent event) {
    event.id = ++world->events;
    event.time = world->time += 1000;
    return wp_learning_apply(world->learning, &event, FALSE);
}

static WpViewUpdate view_as(World *world, guint64 visitor, WpPageId from, WpPageId to, guint flags) {
    return tell(
        world,
        (WpEvent){.kind = WP_EVENT_VIEW, .visitor = visitor, .page = to, .referrer = from, .value = flags});
}

static WpViewUpdate view(World *world, guint64 visitor, WpPageId from, WpPageId to) {
    return view_as(world, visitor, from, to, WP_VIEW_SERVED);
}

static void read_for(World *world, guint64 visitor, WpPageId page, guint milliseconds) {
    tell(world, (WpEvent){.kind = WP_EVENT_READING, .visitor = visitor, .page = page, .value = milliseconds});
}

static guint votes(const World *world, WpPageId from, WpPageId to, WpRule rule) {
    const WpLink *link = wp_links_find(&wp_map_page(world->map, from)->links, to);
    return link ? link->votes[rule] : 0;
}

static double weight(const World *world, WpPageId from, WpPageId to) {
    const WpLinks *links = &wp_map_page(world->map, from)->links;
    const WpLink *link = wp_links_find(links, to);
    return link ? wp_link_weight(links, link, &world->settings.bonuses) : 0;
}

#define assert_weight(world, from, to, expected)                                                             \
    g_assert_cmpfloat_with_epsilon(weight(world, from, to), expected, 1e-5)
#define TEST(name) static void name(World *world, G_GNUC_UNUSED const void *data)

TEST(test_a_walk_earns_the_three_bonuses) {
    view(world, 1, 0, A);
    view(world, 1, A, B);
    view(world, 1, B, C);
    assert_weight(world, A, B, 1);
    assert_weight(world, A, C, 0.5);
    assert_weight(world, C, B, 0.3);
    assert_weight(world, C, A, 0);
}

TEST(test_a_half_life_of_clicks_halves_older_votes) {
    world->settings.half_life = 10;
    view(world, 1, A, B);
    view(world, 1, D, E);
    for (guint64 visitor = 2; visitor < 12; visitor++)
        view(world, visitor, A, C);
    assert_weight(world, A, B, 0.5);
    assert_weight(world, D, E, 1);
    for (guint64 visitor = 12; visitor < 5000; visitor++) /* far past the point where the row is rescaled */
        view(world, visitor, A, C);
    g_assert_cmpfloat_with_epsilon(weight(world, A, C), 1 / (1 - exp2(-0.1)), 1e-3);
    g_assert_cmpuint(votes(world, A, B, WP_RULE_FREQUENCY), ==, 1);
}

TEST(test_reading_time_weighs_the_click) {
    view(world, 1, A, B);
    read_for(world, 1, B, 0);
    assert_weight(world, A, B, 0.1);
    read_for(world, 1, B, 5000);
    assert_weight(world, A, B, 0.55);
    read_for(world, 1, B, 1000);
    assert_weight(world, A, B, 0.55);
    view(world, 1, B, C);
    read_for(world, 1, B, 1);
    assert_weight(world, A, B, 1);
}

TEST(test_going_straight_back_is_a_bounce) {
    view(world, 1, D, A);
    view(world, 1, A, B);
    view(world, 1, D, A);
    assert_weight(world, A, B, 0.19);
    assert_weight(world, D, A, 1);
    world->settings.dwell = FALSE;
    view(world, 1, A, C);
    view(world, 1, D, A);
    assert_weight(world, A, C, 1);
}

TEST(test_witnesses_in_any_order_make_one_view) {
    static const guint orders[][3] = {{WP_VIEW_ANNOUNCED, WP_VIEW_SERVED, WP_VIEW_SHOWN},
                                      {WP_VIEW_SERVED, WP_VIEW_ANNOUNCED, WP_VIEW_SHOWN},
                                      {WP_VIEW_SERVED, WP_VIEW_SHOWN, WP_VIEW_ANNOUNCED}};
    for (guint visitor = 1; visitor <= G_N_ELEMENTS(orders); visitor++) {
        gint64 first = world->events + 1;
        for (int i = 0; i < 3; i++) {
            guint witness = orders[visitor - 1][i];
            g_assert_cmpint(view_as(world, visitor, witness == WP_VIEW_ANNOUNCED ? A : 0, B, witness).view,
                            ==, first);
        }
        g_assert_cmpuint(votes(world, A, B, WP_RULE_FREQUENCY), ==, visitor);
    }
}

TEST(test_a_panel_click_votes_but_makes_no_page_popular) {
    const guint in_panel = WP_VIEW_ANNOUNCED | 10U << WP_VIEW_PLACE_SHIFT;
    view(world, 1, A, B);
    view_as(world, 2, A, B, in_panel);
    view(world, 2, A, B);
    view(world, 3, A, B);
    g_assert_cmpuint(wp_map_page(world->map, B)->arrivals, ==, 2);
    view_as(world, 3, A, B, in_panel);
    assert_weight(world, A, B, 3);
    g_assert_cmpuint(wp_map_page(world->map, B)->arrivals, ==, 1);
    tell(world, (WpEvent){.kind = WP_EVENT_FRAMED, .visitor = 3, .page = B});
    assert_weight(world, A, B, 2);
    g_assert_cmpuint(wp_map_page(world->map, B)->arrivals, ==, 1);
}

TEST(test_a_frame_takes_its_votes_back) {
    view(world, 1, A, B);
    view(world, 1, B, C);
    tell(world, (WpEvent){.kind = WP_EVENT_FRAMED, .visitor = 1, .page = C});
    g_assert_cmpuint(wp_map_page(world->map, C)->links.count, ==, 0);
    g_assert_cmpuint(wp_map_page(world->map, C)->arrivals, ==, 0);
    assert_weight(world, A, C, 0);
    view(world, 1, B, C);
    assert_weight(world, B, C, 1);
}

TEST(test_a_trail_crosses_midnight_and_a_new_day_gives_a_new_vote) {
    view(world, 1, A, B);
    world->time += (gint64)WP_SECONDS_A_DAY * 1000 / 2;
    tell(world, (WpEvent){.kind = WP_EVENT_VIEW,
                          .visitor = 2,
                          .former_visitor = 1,
                          .page = C,
                          .referrer = B,
                          .value = WP_VIEW_SERVED});
    g_assert_cmpuint(votes(world, A, C, WP_RULE_TRANSITIVITY), ==, 1);
    view(world, 2, A, B);
    g_assert_cmpuint(votes(world, A, B, WP_RULE_FREQUENCY), ==, 2);
}

TEST(test_merging_moves_votes_both_ways) {
    view(world, 1, A, B);
    view(world, 1, B, D);
    view(world, 2, A, C);
    view(world, 2, C, B);
    put_page(world, B, WP_COPY_MOVED, C);
    g_assert_cmpuint(votes(world, A, C, WP_RULE_FREQUENCY), ==, 2);
    g_assert_cmpuint(votes(world, C, D, WP_RULE_FREQUENCY), ==, 1);
    assert_weight(world, A, B, 0);
    assert_weight(world, C, C, 0);
    view(world, 3, B, E);
    g_assert_cmpuint(votes(world, C, E, WP_RULE_FREQUENCY), ==, 1);
}

TEST(test_loops_and_temporary_redirects_merge_nothing) {
    put_page(world, A, WP_COPY_PAGE, B);
    put_page(world, B, WP_COPY_PAGE, A);
    put_page(world, C, WP_COPY_DETOUR, D);
    for (WpPageId id = HOME; id < PAGE_END; id++)
        g_assert_cmpuint(wp_map_page(world->map, id)->merged_into, ==, 0);
}

TEST(test_the_weakest_link_and_the_idlest_visitor_give_way) {
    world->settings.most_links = 2;
    view(world, 1, A, B);
    view(world, 2, A, B);
    view(world, 3, A, C);
    view(world, 4, A, D);
    assert_weight(world, A, B, 2);
    assert_weight(world, A, C, 0);
    for (guint64 visitor = 5; visitor <= 1001; visitor++)
        view(world, visitor, 0, E);
    g_assert_null(wp_trails_find(wp_learning_trails(world->learning), 1));
    g_assert_nonnull(wp_trails_find(wp_learning_trails(world->learning), 2));
}

/* Random walks, against a count kept the plain way. */
TEST(test_votes_equal_a_plain_count) {
    enum {
        VISITORS = 60
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    guint8 voted[VISITORS][PAGE_END][PAGE_END][WP_RULE_COUNT] = {0};
    WpPageId trails[VISITORS][2] = {0};
    for (int i = 0; i < 900; i++) {
        int visitor = g_rand_int_range(random, 0, VISITORS);
        WpPageId *trail = trails[visitor];
        WpPageId page = (WpPageId)g_rand_int_range(random, A, PAGE_END);
        if (page == trail[1])
            continue;
        view(world, (guint64)visitor + 1, trail[1], page);
        voted[visitor][trail[1]][page][WP_RULE_FREQUENCY] = voted[visitor][page][trail[1]][WP_RULE_SYMMETRY] =
            1;
        voted[visitor][trail[0]][page][WP_RULE_TRANSITIVITY] = trail[0] != page;
        trail[0] = trail[1];
        trail[1] = page;
    }
    for (WpPageId from = A; from < PAGE_END; from++)
        for (WpPageId to = A; to < PAGE_END; to++)
            for (WpRule rule = 0; rule < WP_RULE_COUNT; rule++) {
                guint expected = 0;
                for (int visitor = 0; visitor < VISITORS; visitor++)
                    expected += voted[visitor][from][to][rule];
                g_assert_cmpuint(votes(world, from, to, rule), ==, expected);
            }
}

TEST(test_a_flood_of_voters_does_not_repeat_a_recent_vote) {
    for (guint64 visitor = 10; visitor < 500000; visitor++) {
        world->time = NOON;
        view(world, visitor, D, E);
        if (visitor % 50000 == 0) {
            view(world, visitor - 5000, 0, D);
            view(world, visitor - 5000, D, E);
        }
    }
    g_assert_cmpuint(votes(world, D, E, WP_RULE_FREQUENCY), ==, 500000 - 10);
}

static void test_each_address_has_an_allowance_of_its_own(void) {
    g_autoptr(WpQuota) allowance = wp_quota_new(100);
    const WpEvent flood = {.time = NOON, .visitor = 1, .address = 7};
    guint taken = 0;
    for (guint i = 0; i < 300; i++)
        taken += (guint)wp_quota_take(allowance, &(WpEvent){.time = NOON, .visitor = i, .address = 7});
    g_assert_cmpuint(taken, ==, 100);
    for (guint64 address = 8; address < 500000; address++) /* far more than it has room for */
        g_assert_true(wp_quota_take(allowance, &(WpEvent){.time = NOON, .address = address}));
    g_assert_false(wp_quota_take(allowance, &flood));
    g_assert_true(wp_quota_take(allowance, &(WpEvent){.time = NOON + 86400000, .address = 7}));
}

static void test_an_address_has_its_votes_by_each_rule(World *world, G_GNUC_UNUSED const void *data) {
    static const WpPageId walks[][3] = {
        {A, B}, {B, A}, {A, C, B}}; /* each votes for A to B by another rule */
    guint64 visitor = 0;
    for (gsize walk = 0; walk < G_N_ELEMENTS(walks); walk++)
        for (int times = 0; times < 2 * WP_VOTES_AN_ADDRESS; times++) {
            WpEvent event = {
                .kind = WP_EVENT_VIEW, .visitor = ++visitor, .address = 7777, .value = WP_VIEW_SERVED};
            for (int step = 0; step < 3 && (event.page = walks[walk][step]); step++) {
                tell(world, event);
                event.referrer = event.page;
            }
            world->time += 60000 + times % 3 * 200000; /* no robot's pace */
        }
    for (WpRule rule = 0; rule < WP_RULE_COUNT; rule++)
        g_assert_cmpuint(votes(world, A, B, rule), ==, WP_VOTES_AN_ADDRESS);
    g_assert_cmpuint(wp_links_find(&wp_map_page(world->map, A)->links, B)->visitors, ==, 1);
}

static gboolean admits(WpNewPages *pages, gint64 time, guint64 client, guint number) {
    g_autofree char *path = g_strdup_printf("/?n=%u", number);
    return wp_new_pages_admit(pages, &(WpEvent){.time = time, .address = client},
                              &(WpUrl){.origin = "http://site", .path = path});
}

static void test_a_crowd_with_an_address_each_makes_only_so_many_pages(void) {
    g_autoptr(WpNewPages) pages = wp_new_pages_new();
    guint made = 0;
    for (guint number = 0; number < 30000; number++)
        made += admits(pages, NOON, 1, number);
    g_assert_cmpuint(made, ==, WP_NEW_PAGES_A_CLIENT);
    for (guint client = 2; client < 100000; client++) {
        gboolean is_page = FALSE;
        for (int views = 0; views < 2 && !is_page; views++)
            is_page = admits(pages, NOON, client, 30000 + client);
        made += is_page;
    }
    g_assert_cmpuint(made, ==, WP_NEW_PAGES_AT_FIRST_SIGHT);
    g_assert_false(admits(pages, NOON, 2, 200000));
    g_assert_false(admits(pages, NOON, 1, 200000)); /* its own allowance is used up */
    g_assert_true(admits(pages, NOON, 3, 200000));
    g_assert_true(admits(pages, NOON + 86400000, 1, 200001));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/learning/allowance", test_each_address_has_an_allowance_of_its_own);
    g_test_add_func("/learning/new-pages", test_a_crowd_with_an_address_each_makes_only_so_many_pages);
#define ADD(test) g_test_add("/learning/" #test, World, NULL, set_up, test, tear_down)
    ADD(test_a_walk_earns_the_three_bonuses);
    ADD(test_a_half_life_of_clicks_halves_older_votes);
    ADD(test_reading_time_weighs_the_click);
    ADD(test_going_straight_back_is_a_bounce);
    ADD(test_witnesses_in_any_order_make_one_view);
    ADD(test_a_panel_click_votes_but_makes_no_page_popular);
    ADD(test_a_frame_takes_its_votes_back);
    ADD(test_a_trail_crosses_midnight_and_a_new_day_gives_a_new_vote);
    ADD(test_merging_moves_votes_both_ways);
    ADD(test_loops_and_temporary_redirects_merge_nothing);
    ADD(test_the_weakest_link_and_the_idlest_visitor_give_way);
    ADD(test_an_address_has_its_votes_by_each_rule);
    ADD(test_votes_equal_a_plain_count);
    ADD(test_a_flood_of_voters_does_not_repeat_a_recent_vote);
    return g_test_run();
}
