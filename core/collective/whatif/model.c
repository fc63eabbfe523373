#include "core/collective/whatif/model.h"

#include "core/collective/cognitive_map.h"

/* The nodes are the pages by place, then the exit, then a policy that is always on, then the links. */
struct WpSiteModel {
    WpCognitiveMap map;
    WpNodeKind *kinds;
    guint32 *first_edge;
    GArray *causes, *weights;
    guint exit, rest, first_link;
    double fitness_at_rest;
};

static void add_edge(WpSiteModel *model, guint32 cause, double weight) {
    if (weight == 0)
        return;
    g_array_append_val(model->causes, cause);
    g_array_append_val(model->weights, weight);
}

/* The edges from a hundred pages would hold a home page at 1, where nothing moves it. So one more edge
 * cancels them, and without new links every node rests at a half, where it answers best. */
static void hold_at_rest(WpSiteModel *model, guint node) {
    double sum = 1;
    for (guint edge = model->first_edge[node]; edge < model->weights->len; edge++)
        sum += g_array_index(model->weights, double, edge);
    add_edge(model, model->rest, -WP_UNKNOWN_ACTIVATION * sum);
}

/* A reader at a goal has arrived, so no edge leaves one. */
static void wire_page(WpSiteModel *model, const WpWays *ways, guint page, const GArray *policies,
                      double full_pull) {
    for (guint from = ways->goal_count; from < ways->count; from++)
        add_edge(model, from, wp_way(ways, from, page)->share);
    hold_at_rest(model, page);
    for (guint i = 0; i < policies->len; i++) {
        WpPolicy link = g_array_index(policies, WpPolicy, i);
        double strength = MIN(1, wp_way(ways, link.from, link.to)->pull / full_pull);
        if (link.from >= ways->goal_count)
            add_edge(model, model->first_link + i,
                     strength * ((double)(link.to == page) - wp_way(ways, link.from, page)->share));
    }
}

/* In the fitness, the exit's activation weighs as much as all the goals'. Its edges are divided by their
 * number, so that it weighs as one goal does. */
static void wire_exit(WpSiteModel *model, const WpWays *ways, const WpTraffic *traffic) {
    double stops = 1;
    for (WpPageId id = 1; id < traffic->map->pages->len; id++)
        stops += traffic->pages[id].stops;
    for (guint from = ways->goal_count; from < ways->count; from++)
        add_edge(model, from, traffic->pages[ways->pages[from]->facts.id].stops / stops / ways->goal_count);
    hold_at_rest(model, model->exit);
}

WpSiteModel *wp_site_model_new(const WpWays *ways, const WpTraffic *traffic, const GArray *policies,
                               double full_pull) {
    guint count = ways->count + 2 + policies->len;
    WpSiteModel *model = g_new(WpSiteModel, 1);
    *model = (WpSiteModel){.kinds = g_new(WpNodeKind, count),
                           .first_edge = g_new0(guint32, count + 1),
                           .causes = g_array_new(FALSE, FALSE, sizeof(guint32)),
                           .weights = g_array_new(FALSE, FALSE, sizeof(double)),
                           .exit = ways->count,
                           .rest = ways->count + 1,
                           .first_link = ways->count + 2};
    for (guint node = 0; node < count; node++) {
        model->kinds[node] = WP_NODE_POLICY;
        if (node < ways->count) {
            model->kinds[node] = node < ways->goal_count ? WP_NODE_DESIRABLE : WP_NODE_CONCEPT;
            wire_page(model, ways, node, policies, full_pull);
        } else if (node == model->exit) {
            model->kinds[node] = WP_NODE_UNDESIRABLE;
            wire_exit(model, ways, traffic);
        }
        model->first_edge[node + 1] = model->causes->len;
    }
    model->map = (WpCognitiveMap){count, model->kinds, model->first_edge, (void *)model->causes->data,
                                  (void *)model->weights->data};
    model->fitness_at_rest = wp_site_model_gain(model, NULL, 0);
    return model;
}

void wp_site_model_free(WpSiteModel *model) {
    g_free(model->kinds);
    g_free(model->first_edge);
    g_array_unref(model->causes);
    g_array_unref(model->weights);
    g_free(model);
}

double wp_site_model_gain(const WpSiteModel *model, const guint *chosen, guint count) {
    g_autofree double *state = g_new0(double, model->map.count);
    for (guint node = 0; node < model->rest; node++)
        state[node] = WP_UNKNOWN_ACTIVATION;
    state[model->rest] = 1;
    for (guint i = 0; i < count; i++)
        state[model->first_link + chosen[i]] = 1;
    return wp_cognitive_settle(&model->map, state).fitness - model->fitness_at_rest;
}
