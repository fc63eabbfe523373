#include "core/insight/topic_map.h"
#include "core/insight/topics.h"

#define SECTION 20

static GArray *links_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(WpTopicLink));
}

static void click(GArray *links, guint32 from, guint32 to) {
    g_array_append_vals(links, &(WpTopicLink){from, to, 1}, 1);
}

static guint32 pick(GRand *chance, guint32 first, guint32 count) {
    return first + (guint32)g_rand_int_range(chance, 0, (gint32)count);
}

/* Simulated walks of ten clicks, each within the section four times in five, and otherwise anywhere. */
static GArray *walk(guint32 seed, guint pages, guint walks) {
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    GArray *links = links_new();
    for (guint i = 0; i < walks; i++) {
        guint32 page = pick(chance, 0, pages);
        for (int step = 0; step < 10; step++) {
            guint32 next = g_rand_double(chance) < 0.8 ? pick(chance, page - page % SECTION, SECTION)
                                                       : pick(chance, 0, pages);
            click(links, page, next);
            page = next;
        }
    }
    return links;
}

/* The share of pages that are of their topic's commonest section. */
static double purity(const WpTopics *topics, guint32 depth) {
    guint sections = topics->page_count / SECTION + 1;
    g_autofree guint *counts = g_new0(guint, (gsize)topics->count * sections);
    g_autofree guint *most = g_new0(guint, topics->count);
    guint pure = 0;
    for (guint32 page = 0; page < topics->page_count; page++) {
        guint32 topic = wp_topic_at_depth(topics, page, depth);
        if (++counts[topic * sections + page / SECTION] > most[topic]) {
            most[topic]++;
            pure++;
        }
    }
    return (double)pure / topics->page_count;
}

static guint count_broadest(const WpTopics *topics) {
    guint count = 0;
    for (guint i = 0; i < topics->count; i++)
        count += topics->items[i].depth == 0 && !topics->items[i].is_rest;
    return count;
}

static void test_walks_reveal_five_sections(void) {
    static const struct {
        const char *name;
        guint walks, hub_clicks;
        double least, most;
    } rows[] = {
        {"50 walks", 50, 0, 0.85, 0.99},
        {"200 walks", 200, 0, 0.995, 1},
        {"200 walks, and a home page that takes most clicks", 200, 50, 0.98, 1},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        double sum = 0;
        for (guint32 seed = 1; seed <= 20; seed++) {
            g_autoptr(GArray) links = walk(seed, 5 * SECTION, rows[i].walks);
            for (guint made = 0; made < rows[i].hub_clicks * 5 * SECTION; made++)
                click(links, made % (5 * SECTION), 0);
            g_autoptr(WpTopics) topics = wp_topics_new(5 * SECTION, links, 5);
            g_assert_cmpuint(count_broadest(topics), ==, 5);
            sum += purity(topics, 0);
        }
        g_test_message("%s: purity %.3f", rows[i].name, sum / 20);
        if (sum / 20 < rows[i].least || sum / 20 > rows[i].most)
            g_test_fail_printf("row: %s", rows[i].name);
    }
}

static void test_a_large_site_has_balanced_levels(void) {
    g_autoptr(GArray) links = walk(1, 5000, 10000);
    g_autoptr(WpTopics) topics = wp_topics_new(5000, links, 0);
    g_assert_cmpuint(count_broadest(topics), ==, 12);
    guint32 deepest = 0;
    for (const WpTopic *topic = topics->items; topic < topics->items + topics->count; topic++) {
        deepest = MAX(deepest, topic->depth);
        g_assert_false(topic->is_rest);
        g_assert_cmpuint(topic->size, <=, 1000);
        g_assert_cmpuint(topic->size, >=, topic->depth == 0 ? 100 : 2);
    }
    g_assert_cmpuint(deepest, ==, 2);
    g_assert_cmpfloat(purity(topics, deepest), >, 0.97);
}

static void test_any_links_put_each_page_in_one_branch(void) {
    for (guint32 seed = 0; seed < 120; seed++) {
        g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
        guint pages = seed < 60 ? seed : pick(chance, 60, 500);
        g_autoptr(GArray) links = links_new();
        guint targets = pick(chance, 1, seed % 3 ? MAX(pages, 1) : 1); /* every third site is a star */
        for (guint left = pages * pick(chance, 0, 4); left > 0; left--)
            click(links, pick(chance, 0, pages), pick(chance, 0, targets));
        g_autoptr(WpTopics) topics = wp_topics_new(pages, links, 0);
        g_autofree guint *seen = g_new0(guint, pages + 1);
        for (guint32 i = 0; i < topics->count; i++) {
            const WpTopic *topic = &topics->items[i];
            g_assert_true(topic->depth == 0 || wp_topic_holds(topics, topic->parent, i));
            for (guint place = topic->first; place < topic->first + topic->size; place++) {
                g_assert_cmpuint(wp_topic_at_depth(topics, topics->order[place], topic->depth), ==, i);
                seen[topics->order[place]] += topic->depth == 0;
            }
        }
        for (guint page = 0; page < pages; page++)
            g_assert_cmpuint(seen[page], ==, 1);
    }
}

static void test_labels_leave_out_what_tells_nothing(void) {
    static const struct {
        WpNamedPage page;
        const char *label;
    } rows[] = {
        {{"Soil - Part one | Plots - a wiki", "/soil", 0}, "Soil - Part one"},
        {{"Seeds | Plots - a wiki", "/seeds", 0}, "Seeds"},
        {{NULL, "/wiki/Cr%C3%A8me_fra%C3%AEche.html", 0}, "Crème fraîche"},
        {{"", "/news/index.html", 0}, "news"},
        {{NULL, "/trips/rome/photos/", 0}, "rome/photos"},
        {{NULL, "/trips/oslo/photos/", 0}, "oslo/photos"},
        {{NULL, "/", 0}, "/"},
        {{NULL, "/not%FFtext", 0}, "/not%FFtext"},
    };
    WpNamedPage pages[G_N_ELEMENTS(rows)];
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++)
        pages[i] = rows[i].page;
    g_autoptr(GPtrArray) labels = wp_label_pages(pages, G_N_ELEMENTS(rows));
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++)
        g_assert_cmpstr(labels->pdata[i], ==, rows[i].label);
}

static void test_a_topic_is_named_by_its_folder_or_its_telling_pages(void) {
    static const WpNamedPage pages[] = {
        {"Leeks", "/leeks", 0},        {"2. Onions - all kinds", "/onions", 90},
        {"Garlic", "/garlic", 30},     {"Chives", "/chives", 0},
        {"Hoe", "/shed/tools/hoe", 0}, {"Rake", "/shed/tools/rake", 0},
        {"Saw", "/shed/tools/saw", 0}, {"Alone", "/alone", 900},
    };
    g_autoptr(GArray) links = links_new();
    for (guint32 from = 0; from < 7; from++)
        for (guint32 to = from + 1; to < (from < 4 ? 4 : 7); to++)
            click(links, from, to);
    g_autoptr(WpTopics) topics = wp_topics_new(G_N_ELEMENTS(pages), links, 2);
    g_autoptr(GPtrArray) labels = wp_label_pages(pages, G_N_ELEMENTS(pages));
    g_autoptr(GPtrArray) names = wp_name_topics(topics, pages, labels);
    g_assert_cmpuint(names->len, ==, 3);
    g_assert_cmpstr(names->pdata[0], ==, "Onions, Garlic");
    g_assert_cmpstr(names->pdata[1], ==, "shed/tools");
    g_assert_cmpstr(names->pdata[2], ==, "Other pages");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/topics/sections", test_walks_reveal_five_sections);
    g_test_add_func("/topics/balance", test_a_large_site_has_balanced_levels);
    g_test_add_func("/topics/branches", test_any_links_put_each_page_in_one_branch);
    g_test_add_func("/topics/labels", test_labels_leave_out_what_tells_nothing);
    g_test_add_func("/topics/names", test_a_topic_is_named_by_its_folder_or_its_telling_pages);
    return g_test_run();
}
