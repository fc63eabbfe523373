#include "core/search/activation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_MATCHES 100
#define MOST_NODES 2000
#define MOST_EDGES 50 /* of one page: its strongest */
#define MOST_ROUNDS 20
#define SETTLED 1e-6

/* A page's written links share this many votes, so that they carry activation until clicks take over. */
#define WRITTEN_VOTES 5.0
/* Flow raises a page by at most this share, and wear by this: they refine the words' order, never drown it.
 */
#define FLOW_GAIN 0.5
#define WEAR_GAIN 1.0
/* Wear is measured against the other matches', plus this many arrivals, so that one click does little. */
#define FEW_ARRIVALS 3.0
/* A page that readers reach from a match gets this share of the weakest match's keyword score. */
#define NEIGHBOUR_FLOOR 0.2
#define CLUE_ROUNDS 3
#define CLUE_DECAY 0.5
#define CLUE_FLOOR 1e-3

typedef struct {
    const WpPage *page;
    double weight;
    gboolean is_learned;
} Neighbour;

typedef struct {
    guint from, to;
    double share;
} Edge;

typedef struct {
    const WpPage *page;
    double source; /* K: what the words give it */
    double worn;   /* arrivals from pages that the audience may see */
    double activation, inflow, from_clue, clue_product;
} Node;

/* The part of the map within which activation spreads. */
typedef struct {
    const WpMap *map;
    const WpRankSettings *settings;
    const WpAudience *audience;
    GArray *nodes, *edges;
    GHashTable *places; /* a node's index plus one, by its page */
} Web;

static Node *node_at(const Web *web, guint index) {
    return &g_array_index(web->nodes, Node, index);
}

static guint place_of(const Web *web, const WpPage *page) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(web->places, page));
}

static void add_node(Web *web, const WpPage *page, double source) {
    if (place_of(web, page) || web->nodes->len >= MOST_NODES)
        return;
    Node node = {.page = page, .source = source, .clue_product = 1};
    for (guint i = 0; i < page->links.count; i++) {
        const WpLink *link = &page->links.items[i];
        if (wp_link_counts(link, web->settings) &&
            wp_may_show(wp_map_page(web->map, link->to), web->audience))
            node.worn += link->strength[WP_RULE_SYMMETRY] / page->links.scale;
    }
    g_array_append_val(web->nodes, node);
    g_hash_table_insert(web->places, (void *)page, GUINT_TO_POINTER(web->nodes->len));
}

static int heaviest_first(const void *left, const void *right) {
    double difference = ((const Neighbour *)right)->weight - ((const Neighbour *)left)->weight;
    return (difference > 0) - (difference < 0);
}

/* A page's strongest links, with weights that sum to 1 over all of its links. */
static GArray *neighbours_of(const Web *web, const WpPage *page) {
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Neighbour));
    for (guint i = 0; i < page->facts.written_count; i++) {
        Neighbour neighbour = {.page = wp_map_destination(web->map, page->facts.written[i].to)};
        if (page->facts.written[i].in_main && neighbour.page != page &&
            wp_may_show(neighbour.page, web->audience))
            g_array_append_val(found, neighbour);
    }
    for (guint i = 0; i < found->len; i++)
        g_array_index(found, Neighbour, i).weight = WRITTEN_VOTES / found->len;
    double total = WRITTEN_VOTES;
    for (guint i = 0; i < page->links.count; i++) {
        const WpLink *link = &page->links.items[i];
        Neighbour neighbour = {wp_map_page(web->map, link->to),
                               wp_link_weight(&page->links, link, &web->settings->bonuses), TRUE};
        if (neighbour.weight > 0 && wp_link_counts(link, web->settings) &&
            wp_may_show(neighbour.page, web->audience)) {
            g_array_append_val(found, neighbour);
            total += neighbour.weight;
        }
    }
    g_array_sort(found, heaviest_first);
    g_array_set_size(found, MIN(found->len, MOST_EDGES));
    for (guint i = 0; i < found->len; i++)
        g_array_index(found, Neighbour, i).weight /= total;
    return found;
}

/* Adds the neighbours of the nodes from `first` on. */
static void widen(Web *web, guint first, gboolean learned_only, double source) {
    for (guint index = first, end = web->nodes->len; index < end; index++) {
        g_autoptr(GArray) neighbours = neighbours_of(web, node_at(web, index)->page);
        for (guint i = 0; i < neighbours->len; i++) {
            const Neighbour *neighbour = &g_array_index(neighbours, Neighbour, i);
            if (neighbour->is_learned || !learned_only)
                add_node(web, neighbour->page, source);
        }
    }
}

static void connect_nodes(Web *web) {
    for (guint index = 0; index < web->nodes->len; index++) {
        g_autoptr(GArray) neighbours = neighbours_of(web, node_at(web, index)->page);
        for (guint i = 0; i < neighbours->len; i++) {
            const Neighbour *neighbour = &g_array_index(neighbours, Neighbour, i);
            guint place = place_of(web, neighbour->page);
            Edge edge = {index, place - 1, neighbour->weight};
            if (place)
                g_array_append_val(web->edges, edge);
        }
    }
}

static void flow(const Web *web) {
    for (guint i = 0; i < web->nodes->len; i++)
        node_at(web, i)->inflow = 0;
    for (guint i = 0; i < web->edges->len; i++) {
        const Edge *edge = &g_array_index(web->edges, Edge, i);
        node_at(web, edge->to)->inflow += edge->share * node_at(web, edge->from)->activation;
    }
}

/* Each clue spreads alone, and a page keeps the product: it must be near every clue. */
static void spread_clue(const Web *web, const WpPage *clue) {
    for (guint i = 0; i < web->nodes->len; i++) {
        node_at(web, i)->activation = node_at(web, i)->page == clue;
        node_at(web, i)->from_clue = 0;
    }
    for (int round = 0; round < CLUE_ROUNDS; round++) {
        flow(web);
        for (guint i = 0; i < web->nodes->len; i++) {
            Node *node = node_at(web, i);
            node->from_clue += node->inflow;
            node->activation = CLUE_DECAY * node->inflow;
        }
    }
    for (guint i = 0; i < web->nodes->len; i++)
        node_at(web, i)->clue_product *= CLUE_FLOOR + node_at(web, i)->from_clue;
}

/* R(j) = K(j) * (1 + gain * inflow(j)), with the inflow saturating: K alone keeps a match that nothing
 * links to. */
static void spread_words(const Web *web) {
    double sources = G_MINDOUBLE;
    double wear = 0;
    for (guint i = 0; i < web->nodes->len; i++) {
        Node *node = node_at(web, i);
        node->activation = node->source;
        sources += node->source;
        wear += node->source * node->worn;
    }
    double usual_wear = FEW_ARRIVALS + wear / sources;
    double change = 1;
    for (int round = 0; round < MOST_ROUNDS && change > SETTLED; round++) {
        flow(web);
        change = 0;
        for (guint i = 0; i < web->nodes->len; i++) {
            Node *node = node_at(web, i);
            double next = node->source * (1 + FLOW_GAIN * node->inflow / (node->inflow + 1)) *
                          (1 + WEAR_GAIN * node->worn / (node->worn + usual_wear));
            change = MAX(change, fabs(next - node->activation));
            node->activation = next;
        }
    }
}

static void add_matches(Web *web, const GArray *scores) {
    double weakest = 0;
    for (guint i = 0; i < MIN(scores->len, MOST_MATCHES); i++) {
        const WpFound *scored = &g_array_index(scores, WpFound, i);
        weakest = scored->score / g_array_index(scores, WpFound, 0).score;
        add_node(web, scored->page, weakest);
    }
    widen(web, 0, TRUE, NEIGHBOUR_FLOOR * weakest);
}

static void spread(GArray *found, Web *web, const GArray *scores, const GPtrArray *clues) {
    if (scores)
        add_matches(web, scores);
    guint first_clue = web->nodes->len;
    for (guint i = 0; i < clues->len; i++)
        add_node(web, clues->pdata[i], 0);
    guint first_neighbour = web->nodes->len;
    widen(web, first_clue, FALSE, !scores);
    widen(web, first_neighbour, FALSE, !scores);
    connect_nodes(web);
    for (guint i = 0; i < clues->len; i++)
        spread_clue(web, clues->pdata[i]);
    if (scores)
        spread_words(web);

    for (guint i = 0; i < web->nodes->len; i++) {
        const Node *node = node_at(web, i);
        double nearness = clues->len ? pow(node->clue_product, 1.0 / clues->len) : 1;
        /* A popular page is near everything, so clues alone say less about it. */
        double score = scores ? node->activation * sqrt(nearness) : nearness / pow(1 + node->worn, 0.25);
        if (node->source > 0)
            g_array_append_vals(found, &(WpFound){.page = node->page, .score = score}, 1);
    }
}

GArray *wp_activate(const WpMap *map, const WpRankSettings *settings, const WpAudience *audience,
                    const WpQuestion *question, guint *touched) {
    GArray *found = g_array_new(FALSE, FALSE, sizeof(WpFound));
    g_autoptr(GPtrArray) clues = g_ptr_array_new();
    for (guint i = 0; i < question->clue_count; i++) {
        WpPage *clue = wp_map_resolve(map, question->clues[i]);
        if (wp_may_show(clue, audience))
            g_ptr_array_add(clues, clue);
    }
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(Node));
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    Web web = {map, settings, audience, nodes, edges, places};
    spread(found, &web, question->matches, clues);
    g_array_sort(found, wp_found_best_first);
    *touched = nodes->len;
    return found;
}
