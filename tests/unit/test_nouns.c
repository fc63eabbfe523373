#include "lab/associations.h"
#include "lab/noun_web.h"

static const WpNounHabits HABITS = {
    .start_links = 200, .start_weight = 0.1, .walk = 10, .curiosity = 0.01, .choosiness = 2};

static WpNounSettings settings_of(WpNounArm arm) {
    const WpLearnSettings learn = {.bonuses = {{1, 0.5, 0.3}}, .most_links = 5000, .most_visitors = 100};
    const WpRankSettings rank = {.bonuses = learn.bonuses, .min_visitors = 3, .rotates = TRUE};
    return wp_noun_arm_settings(arm, &learn, &rank);
}

static void click(WpNounWeb *web, guint times) {
    for (guint i = 0; i < times; i++)
        wp_noun_web_click(web);
}

static WpAssociations *numbered_nouns(guint count) {
    WpAssociations *nouns = wp_associations_new();
    for (guint i = 0; i < count; i++) {
        g_autofree char *word = g_strdup_printf("noun %u", i);
        wp_associations_add_noun(nouns, word);
    }
    return nouns;
}

static guint votes_in(const WpMap *map, WpRule rule) {
    guint votes = 0;
    for (WpPageId id = 1; id < map->pages->len; id++)
        for (guint i = 0; i < wp_map_page(map, id)->links.count; i++)
            votes += wp_map_page(map, id)->links.items[i].votes[rule];
    return votes;
}

static void test_the_vocabulary_is_150_nouns_related_both_ways(void) {
    g_autoptr(WpAssociations) nouns = wp_associations_generate(1);
    g_assert_cmpuint(wp_associations_count(nouns), ==, 150);
    for (guint noun = 0; noun < 150; noun++) {
        const GArray *all = wp_associations_of(nouns, noun);
        g_assert_cmpuint(all->len, >=, 5);
        for (guint i = 0; i < all->len; i++) {
            WpAssociate other = g_array_index(all, WpAssociate, i);
            g_assert_cmpfloat(wp_associations_strength(nouns, other.to, noun), ==, other.strength);
            g_assert_cmpfloat(other.strength, <=, i ? g_array_index(all, WpAssociate, i - 1).strength : 1);
        }
    }
}

/* Of eleven other nouns, the ideal ten lack the weakest. */
static void test_quality_is_the_listed_strength_over_the_ideal(void) {
    g_autoptr(WpAssociations) nouns = numbered_nouns(12);
    for (guint to = 1; to < 12; to++)
        wp_associations_set(nouns, 0, to, to / 100.0);
    wp_associations_finish(nouns);
    const WpNounSettings care = settings_of(WP_NOUNS_CARE);
    g_autoptr(WpMap) map = wp_noun_map_new(nouns);
    g_autoptr(WpNounWeb) web = wp_noun_web_new(map, nouns, &HABITS, &care, 1, 0);
    WpLinks *links = &wp_map_page(map, 1)->links;
    for (guint i = 0; i < links->count; i++) /* the worst order: noun 10 is tenth, and 11 misses */
        links->items[i].strength[WP_RULE_FREQUENCY] = (float)(20 - i);
    g_assert_cmpfloat_with_epsilon(wp_noun_web_quality(web, FALSE), 55.0 / 65, 1e-9);
    g_assert_cmpfloat_with_epsilon(wp_noun_web_quality(web, TRUE), 56.0 / 65, 1e-9);
}

static void test_readers_pick_by_the_square_of_strength(void) {
    g_autoptr(WpAssociations) nouns = numbered_nouns(3);
    wp_associations_set(nouns, 0, 1, 0.19);
    wp_associations_set(nouns, 0, 2, 0.09);
    wp_associations_finish(nouns);
    WpNounHabits habits = HABITS;
    habits.walk = 1;
    const WpNounSettings plain = settings_of(WP_NOUNS_SYMMETRY);
    g_autoptr(WpMap) map = wp_noun_map_new(nouns);
    g_autoptr(WpNounWeb) web = wp_noun_web_new(map, nouns, &habits, &plain, 1, 0);
    click(web, 12000);
    const WpLinks *links = &wp_map_page(map, 1)->links;
    g_assert_cmpfloat_with_epsilon(links->items[0].votes[WP_RULE_FREQUENCY] / (double)links->clicks, 0.8,
                                   0.02);
}

/* A step straight back would cast no vote by transitivity. With two nouns it is the only step there is. */
static void test_every_click_reaches_the_learner_and_none_goes_straight_back(void) {
    WpNounHabits habits = HABITS;
    habits.walk = 2;
    for (guint count = 2; count < 30; count += 3) {
        g_autoptr(WpAssociations) nouns = numbered_nouns(count);
        for (WpNounArm arm = 0; arm < WP_NOUN_ARMS; arm++) {
            const WpNounSettings settings = settings_of(arm);
            g_autoptr(WpMap) map = wp_noun_map_new(nouns);
            g_autoptr(WpNounWeb) web = wp_noun_web_new(map, nouns, &habits, &settings, count, 0);
            click(web, 100);
            g_assert_cmpuint(votes_in(map, WP_RULE_FREQUENCY), ==, 100);
            g_assert_cmpuint(votes_in(map, WP_RULE_TRANSITIVITY), ==, count == 2 ? 0 : 50);
        }
    }
}

static void test_a_large_web_starts_with_few_links_a_page(void) {
    g_autoptr(WpAssociations) nouns = numbered_nouns(500);
    const WpNounSettings care = settings_of(WP_NOUNS_CARE);
    g_autoptr(WpMap) map = wp_noun_map_new(nouns);
    g_autoptr(WpNounWeb) web = wp_noun_web_new(map, nouns, &HABITS, &care, 1, 0);
    for (WpPageId id = 1; id <= 500; id++) {
        g_assert_cmpuint(wp_map_page(map, id)->links.count, ==, 200);
        g_assert_null(wp_links_find(&wp_map_page(map, id)->links, id));
        g_assert_cmpuint(wp_noun_web_links(web, id - 1, 0).count, ==, WP_LIST_LENGTH);
    }
}

static void test_only_the_arms_with_rotation_lend_the_last_place(void) {
    g_autoptr(WpAssociations) nouns = wp_associations_generate(1);
    for (WpNounArm arm = 0; arm < WP_NOUNS_BLEND; arm++) {
        const WpNounSettings settings = settings_of(arm);
        g_autoptr(WpMap) map = wp_noun_map_new(nouns);
        g_autoptr(WpNounWeb) web = wp_noun_web_new(map, nouns, &HABITS, &settings, 1, 0);
        g_autoptr(GHashTable) lasts = g_hash_table_new(NULL, NULL);
        WpNounList steady = wp_noun_web_links(web, 0, 0);
        for (guint turn = 1; turn < 100; turn++) {
            WpNounList list = wp_noun_web_links(web, 0, turn);
            g_assert_cmpmem(list.nouns, 9 * sizeof(guint), steady.nouns, 9 * sizeof(guint));
            g_hash_table_add(lasts, GUINT_TO_POINTER(list.nouns[9]));
        }
        g_assert_cmpuint(g_hash_table_size(lasts), ==, arm >= WP_NOUNS_ROTATION ? 1 + WP_NEAR_MISSES : 1);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/nouns/vocabulary", test_the_vocabulary_is_150_nouns_related_both_ways);
    g_test_add_func("/nouns/quality", test_quality_is_the_listed_strength_over_the_ideal);
    g_test_add_func("/nouns/picking", test_readers_pick_by_the_square_of_strength);
    g_test_add_func("/nouns/clicks", test_every_click_reaches_the_learner_and_none_goes_straight_back);
    g_test_add_func("/nouns/large", test_a_large_web_starts_with_few_links_a_page);
    g_test_add_func("/nouns/rotation", test_only_the_arms_with_rotation_lend_the_last_place);
    return g_test_run();
}
