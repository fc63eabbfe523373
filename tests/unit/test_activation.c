#include <math.h>

#include "core/map/survey.h"
#include "core/search/activation.h"

#define RANDOM_PAGES 120
#define RANDOM_MAPS 40

static const WpRankSettings settings = {.bonuses = {{1, 0.5, 0.3}}, .min_visitors = 2};
static const WpAudience stranger = {.clearance = WP_VISIBILITY_PUBLIC};
static const WpSearchMethod methods[] = {WP_SEARCH_SPREAD, WP_SEARCH_AGENT};

/* Lists of pages end with 0. */
#define PAGES(...) ((const WpPageId[]){__VA_ARGS__, 0})

static void put_page(WpMap *map, WpPageId id, const WpPageId *links, gboolean is_hidden) {
    WpPageFacts facts = {.id = id,
                         .site = 1,
                         .kind = WP_COPY_PAGE,
                         .in_sitemap = TRUE,
                         .noindex = is_hidden,
                         .path = g_strdup_printf("/%u", id)};
    while (links && links[facts.written_count])
        facts.written_count++;
    facts.written = g_new(WpWrittenLink, facts.written_count);
    for (guint i = 0; i < facts.written_count; i++)
        facts.written[i] = (WpWrittenLink){.to = links[i], .in_main = TRUE};
    wp_map_put_page(map, &facts);
}

static void survey(WpMap *map) {
    wp_survey_apply(wp_survey_make(map), map);
}

static WpMap *map_of(guint pages) {
    static const WpOwnerRules no_rules = {0};
    WpMap *map = wp_map_new(&no_rules);
    wp_map_put_site(map, 1, "http://site", "/", wp_robots_parse("", 0));
    for (WpPageId id = 1; id <= pages; id++)
        put_page(map, id, NULL, FALSE);
    survey(map);
    return map;
}

static void write_links(WpMap *map, WpPageId from, const WpPageId *links) {
    put_page(map, from, links, FALSE);
    survey(map);
}

static void vote(WpMap *map, WpPageId from, WpPageId to, WpRule rule, guint readers) {
    WpLink *link = wp_map_link(map, wp_map_page(map, from), to);
    link->strength[rule] += (float)readers;
    link->votes[rule] += readers;
    link->visitors += readers;
}

static void click(WpMap *map, WpPageId from, WpPageId to, guint readers) {
    vote(map, from, to, WP_RULE_FREQUENCY, readers);
    vote(map, to, from, WP_RULE_SYMMETRY, readers);
    wp_map_set_arrivals(map, wp_map_page(map, to), wp_map_page(map, to)->arrivals + readers,
                        wp_map_page(map, to)->arrival_visitors + readers);
}

/* Each match scores `ratio` of the one before. */
static GArray *matches_of(const WpMap *map, const WpPageId *pages, double ratio) {
    GArray *matches = g_array_new(FALSE, FALSE, sizeof(WpFound));
    for (guint i = 0; pages[i]; i++) {
        WpFound match = {.page = wp_map_page(map, pages[i]), .score = 10 * pow(ratio, i)};
        g_array_append_val(matches, match);
    }
    return matches;
}

static GArray *search(const WpMap *map, WpSearchMethod method, const GArray *matches, const WpPageId *clues,
                      guint *touched) {
    WpActivationQuery question = {.method = method, .matches = matches};
    for (; clues && *clues; clues++)
        question.clues[question.clue_count++] = *clues;
    guint unwanted = 0;
    return wp_activate(map, &settings, &stranger, &question, touched ? touched : &unwanted);
}

static const WpFound *at(const GArray *found, guint place) {
    g_assert_cmpuint(place, <, found->len);
    return &g_array_index(found, WpFound, place);
}

/* By both methods; each page is written as its id, then for one without the words how it was found and via
 * which page. */
static void expect(const WpMap *map, const GArray *matches, const WpPageId *clues, const char *expected) {
    for (gsize m = 0; m < G_N_ELEMENTS(methods); m++) {
        g_autoptr(GArray) found = search(map, methods[m], matches, clues, NULL);
        g_autoptr(GString) text = g_string_new("");
        for (guint i = 0; i < found->len; i++) {
            const WpFound *item = at(found, i);
            g_string_append_printf(text, "%s%u", i ? " " : "", item->page->facts.id);
            if (item->how == WP_FOUND_BY_MEANING)
                g_string_append(text, "(meaning)");
            else if (item->how != WP_FOUND_BY_WORDS)
                g_string_append_printf(text, "(%s %u)", item->how == WP_FOUND_BY_READERS ? "read" : "linked",
                                       item->via->facts.id);
        }
        g_assert_cmpstr(text->str, ==, expected);
    }
}

static void test_the_shared_page_leads(void) {
    g_autoptr(WpMap) map = map_of(7);
    write_links(map, 1, PAGES(3, 6));
    write_links(map, 2, PAGES(4, 5, 6));
    expect(map, NULL, PAGES(1, 2), "6(linked 1) 3(linked 1) 4(linked 2) 5(linked 2)");
}

static void test_clues_reach_two_steps(void) {
    g_autoptr(WpMap) map = map_of(4);
    write_links(map, 1, PAGES(2));
    click(map, 2, 3, 10);
    expect(map, NULL, PAGES(1), "2(linked 1) 3(read 2)");
}

static void test_the_clue_further_along_has_more_say(void) {
    g_autoptr(WpMap) map = map_of(4);
    write_links(map, 1, PAGES(2, 3));
    write_links(map, 2, PAGES(4));
    expect(map, NULL, PAGES(2, 1), "4(linked 2) 3(linked 1)");
}

static void test_a_popular_page_says_less(void) {
    g_autoptr(WpMap) map = map_of(4);
    write_links(map, 1, PAGES(2, 3));
    click(map, 4, 2, 100);
    g_autoptr(GArray) found = search(map, WP_SEARCH_SPREAD, NULL, PAGES(1), NULL);
    g_assert_cmpuint(at(found, 0)->page->facts.id, ==, 3);
}

static void test_written_links_only_break_near_ties(void) {
    g_autoptr(WpMap) map = map_of(9);
    write_links(map, 1, PAGES(3, 9));
    g_autoptr(GArray) close = matches_of(map, PAGES(1, 2, 3), 0.995);
    g_autoptr(GArray) apart = matches_of(map, PAGES(1, 2, 3), 0.85);
    expect(map, close, NULL, "3 1 2");
    expect(map, apart, NULL, "1 2 3");
}

static void test_clicks_refine_and_never_drown(void) {
    g_autoptr(WpMap) map = map_of(2);
    click(map, 1, 2, 100000);
    g_autoptr(GArray) close = matches_of(map, PAGES(1, 2), 0.8);
    g_autoptr(GArray) apart = matches_of(map, PAGES(1, 2), 0.3);
    expect(map, close, NULL, "2 1");
    expect(map, apart, NULL, "1 2");
}

static void test_onward_pages_follow_the_real_matches(void) {
    g_autoptr(WpMap) map = map_of(8);
    click(map, 1, 4, 30);
    click(map, 1, 5, 1);  /* too few visitors */
    click(map, 6, 1, 30); /* readers only come from there */
    click(map, 2, 7, 30); /* from a weak match */
    g_autoptr(GArray) matches = matches_of(map, PAGES(1, 2, 3), 0.1);
    g_array_index(matches, WpFound, 2).how = WP_FOUND_BY_MEANING;
    expect(map, matches, NULL, "1 2 4(read 1) 3(meaning)");
}

static void test_a_clue_raises_the_match_near_it(void) {
    g_autoptr(WpMap) map = map_of(4);
    write_links(map, 3, PAGES(2, 4));
    g_autoptr(GArray) matches = matches_of(map, PAGES(1, 2), 0.6);
    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(WpFound));
    expect(map, matches, PAGES(3), "2 1");
    expect(map, none, PAGES(3), "");
}

static void test_a_long_index_keeps_its_strong_links(void) {
    enum {
        LINKS = 5000
    };
    g_autoptr(WpMap) map = map_of(LINKS + 2);
    g_autofree WpPageId *links = g_new0(WpPageId, LINKS + 1);
    for (guint i = 0; i < LINKS; i++)
        links[i] = i + 2;
    write_links(map, 1, links);
    vote(map, 1, LINKS, WP_RULE_FREQUENCY, 5);
    guint touched = 0;
    g_autoptr(GArray) found = search(map, WP_SEARCH_SPREAD, NULL, PAGES(1), &touched);
    g_assert_cmpuint(at(found, 0)->page->facts.id, ==, LINKS);
    g_assert_cmpuint(found->len, >, 100);
    g_assert_cmpuint(touched, ==, 1 + 1000);
}

static void test_the_agent_stops_when_no_leader_appears(void) {
    g_autoptr(WpMap) map = map_of(200);
    WpPageId pages[201] = {0};
    for (guint i = 0; i < 200; i++)
        pages[i] = i + 1;
    g_autoptr(GArray) matches = matches_of(map, pages, 0.99);
    guint touched[2];
    for (gsize m = 0; m < G_N_ELEMENTS(methods); m++) {
        g_autoptr(GArray) found = search(map, methods[m], matches, NULL, &touched[m]);
        g_assert_cmpuint(found->len, ==, 200);
    }
    g_assert_cmpuint(touched[0], ==, 200);
    g_assert_cmpuint(touched[1], ==, 20);
}

/* Every fifth page is hidden. The same seed gives the same map, with or without all that concerns those. */
static WpMap *random_map(guint32 seed, gboolean has_hidden) {
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    WpMap *map = map_of(RANDOM_PAGES);
    for (WpPageId id = 1; id <= RANDOM_PAGES; id++) {
        WpPageId links[9] = {0};
        for (guint i = 0, count = 0; i < 8; i++) {
            WpPageId to = (id + i * 14 + (guint)g_rand_int_range(chance, 0, 14)) % RANDOM_PAGES + 1;
            if (has_hidden || (id % 5 && to % 5))
                links[count++] = to;
        }
        put_page(map, id, links, id % 5 == 0);
    }
    survey(map);
    for (guint i = 0; i < 8 * RANDOM_PAGES; i++) {
        WpPageId from = (guint)g_rand_int_range(chance, 1, RANDOM_PAGES + 1);
        WpPageId to = (guint)g_rand_int_range(chance, 1, RANDOM_PAGES + 1);
        guint readers = (guint)g_rand_int_range(chance, 1, 20);
        if (from == to || !(has_hidden || (from % 5 && to % 5)))
            continue;
        click(map, from, to, readers);
        WpCooccurrence *mate = wp_cooccurrences_ensure(&wp_map_page(map, from)->links.cooccurrences, to, 0);
        mate->ahead = mate->together = (float)readers;
        mate->visitors = (guint16)readers;
    }
    return map;
}

static void assert_same(const GArray *left, const GArray *right) {
    g_assert_cmpuint(left->len, >, 0);
    g_assert_cmpuint(left->len, ==, right->len);
    for (guint i = 0; i < left->len; i++) {
        g_assert_cmpuint(at(left, i)->page->facts.id, ==, at(right, i)->page->facts.id);
        g_assert_cmpfloat(at(left, i)->score, ==, at(right, i)->score);
        g_assert_true(!at(left, i)->via || wp_may_show(at(left, i)->via, &stranger));
    }
}

#define RANDOM_MATCHES PAGES(7, 3, 44, 18, 91, 62, 13, 29, 101, 56, 77, 38, 84, 112, 9, 66)

static void test_hidden_pages_shape_nothing(void) {
    for (guint32 seed = 0; seed < RANDOM_MAPS; seed++) {
        WpMap *maps[] = {random_map(seed, TRUE), random_map(seed, FALSE)};
        for (guint kind = 1; kind <= 3; kind++) {
            GArray *found[2];
            guint touched[2];
            for (guint i = 0; i < 2; i++) {
                g_autoptr(GArray) matches = kind & 1 ? matches_of(maps[i], RANDOM_MATCHES, 0.9) : NULL;
                const WpPageId *clues = i ? PAGES(1, 2) : PAGES(1, 5, 2);
                found[i] = search(maps[i], methods[seed % 2], matches, kind & 2 ? clues : NULL, &touched[i]);
            }
            assert_same(found[0], found[1]);
            g_assert_cmpuint(touched[0], ==, touched[1]);
            g_array_unref(found[0]);
            g_array_unref(found[1]);
        }
        wp_map_free(maps[0]);
        wp_map_free(maps[1]);
    }
}

static void test_order_and_repeats_of_clues_do_not_matter(void) {
    for (guint32 seed = 0; seed < RANDOM_MAPS; seed++) {
        g_autoptr(WpMap) map = random_map(seed, TRUE);
        g_autoptr(GArray) one = search(map, methods[seed % 2], NULL, PAGES(1, 32, 63), NULL);
        g_autoptr(GArray) other = search(map, methods[seed % 2], NULL, PAGES(63, 1, 32, 1), NULL);
        assert_same(one, other);
    }
}

static void test_every_match_returns_within_bounds(void) {
    for (guint32 seed = 0; seed < RANDOM_MAPS; seed++) {
        g_autoptr(WpMap) map = random_map(seed, TRUE);
        g_autoptr(GArray) matches = matches_of(map, RANDOM_MATCHES, 0.9);
        g_autoptr(GArray) found = search(map, methods[seed % 2], matches, NULL, NULL);
        for (guint i = 0; i < matches->len; i++) {
            guint place = 0;
            while (at(found, place)->page != at(matches, i)->page)
                place++;
            g_assert_cmpuint(place, <, matches->len);
            g_assert_cmpfloat(at(found, place)->score, >=, at(matches, i)->score);
            g_assert_cmpfloat(at(found, place)->score, <, 3.5 * at(matches, i)->score);
        }
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/activation/the-shared-page-leads", test_the_shared_page_leads);
    g_test_add_func("/activation/clues-reach-two-steps", test_clues_reach_two_steps);
    g_test_add_func("/activation/the-clue-further-along-has-more-say",
                    test_the_clue_further_along_has_more_say);
    g_test_add_func("/activation/a-popular-page-says-less", test_a_popular_page_says_less);
    g_test_add_func("/activation/written-links-only-break-near-ties",
                    test_written_links_only_break_near_ties);
    g_test_add_func("/activation/clicks-refine-and-never-drown", test_clicks_refine_and_never_drown);
    g_test_add_func("/activation/onward-pages-follow-the-real-matches",
                    test_onward_pages_follow_the_real_matches);
    g_test_add_func("/activation/a-clue-raises-the-match-near-it", test_a_clue_raises_the_match_near_it);
    g_test_add_func("/activation/a-long-index-keeps-its-strong-links",
                    test_a_long_index_keeps_its_strong_links);
    g_test_add_func("/activation/the-agent-stops-when-no-leader-appears",
                    test_the_agent_stops_when_no_leader_appears);
    g_test_add_func("/activation/hidden-pages-shape-nothing", test_hidden_pages_shape_nothing);
    g_test_add_func("/activation/order-and-repeats-of-clues-do-not-matter",
                    test_order_and_repeats_of_clues_do_not_matter);
    g_test_add_func("/activation/every-match-returns-within-bounds", test_every_match_returns_within_bounds);
    return g_test_run();
}
