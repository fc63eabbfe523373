#include "admin/api/playground.h"
#include "admin/api/routes.h"
#include "core/insight/topics/atlas.h"
#include "proxy/http/params.h"

#define MOST_PAGES 20000
#define NEAR_PAGES 6
#define NEAR_TOPICS 4

static json_t *list_topics(const WpAtlas *atlas, const WpTraffic *traffic) {
    const WpTopics *topics = atlas->topics;
    json_t *rows = json_array();
    for (guint32 i = 0; i < topics->count; i++) {
        const WpTopic *topic = &topics->items[i];
        json_int_t views = 0;
        for (guint place = topic->first; place < topic->first + topic->size; place++)
            views +=
                traffic->pages[((const WpPage *)atlas->pages->pdata[topics->order[place]])->facts.id].views;
        WpCell nearest[NEAR_TOPICS];
        guint count = wp_topic_neighbours(topics, i, nearest, NEAR_TOPICS);
        json_t *links = json_array();
        for (guint j = 0; j < count; j++)
            json_array_append_new(
                links, json_pack("{si sf}", "topic", nearest[j].column, "share", nearest[j].value));
        json_array_append_new(
            rows, json_pack("{ss so si sI sb so}", "name", atlas->names->pdata[i], "parent",
                            topic->parent == WP_NO_TOPIC ? json_null() : json_integer(topic->parent), "pages",
                            topic->size, "views", views, "is_rest", topic->is_rest, "links", links));
    }
    return rows;
}

static json_t *list_near(const WpTopics *topics, guint32 page) {
    WpRow ties = wp_sparse_row(topics->ties, page);
    WpCell nearest[NEAR_PAGES];
    guint count = 0;
    for (guint i = 0; i < ties.count; i++)
        if (count < NEAR_PAGES || ties.cells[i].value > nearest[NEAR_PAGES - 1].value)
            count = wp_cells_offer(nearest, count, NEAR_PAGES, ties.cells[i]);
    json_t *numbers = json_array();
    for (guint i = 0; i < count; i++)
        json_array_append_new(numbers, json_integer(nearest[i].column));
    return numbers;
}

static json_t *list_pages(const WpApiCall *call, const WpAtlas *atlas, const WpTraffic *traffic) {
    json_t *rows = json_array();
    for (guint32 i = 0; i < atlas->pages->len; i++) {
        const WpPage *page = atlas->pages->pdata[i];
        json_array_append_new(
            rows, json_pack("{so ss si si so}", "page", wp_api_page(call, page), "label",
                            atlas->labels->pdata[i], "views", traffic->pages[page->facts.id].views, "topic",
                            atlas->topics->topic_of[i], "near", list_near(atlas->topics, i)));
    }
    return rows;
}

static json_t *answer_map(const WpApiCall *call, GError **error) {
    guint most = 0;
    if (!wp_api_read_count(call, "limit", WP_ATLAS_PAGES, MOST_PAGES, &most, error))
        return NULL;
    const char *address = wp_params_get(call->params, "url");
    const WpPage *wanted = address ? wp_api_read_page(call, address, NULL) : NULL;
    g_autoptr(WpTraffic) traffic = wp_traffic_new(call->map, call->history, call->period);
    g_autoptr(WpAtlas) atlas = wp_atlas_new(traffic, most, wanted);
    guint32 chosen = wanted ? atlas->numbers[wanted->facts.id] : 0;
    return json_pack("{si so so so}", "site_pages", atlas->site_pages, "chosen",
                     chosen ? json_integer(chosen - 1) : json_null(), "topics", list_topics(atlas, traffic),
                     "pages", list_pages(call, atlas, traffic));
}

const WpApiRoute wp_api_map_routes[] = {
    {"GET", "map", answer_map},
    {"GET", "playground", wp_api_playground},
    {0},
};
