/* core/search/flow.h: activation flows over the pages that one search has reached, several times: once from
 * the words, and once from each clue. In `spread` and `agent` alike, a step is one page passing its
 * activation on. Memory follows the pages reached, never the map. For core/search/activation.c alone. */
#pragma once
#include "core/rank/ranking.h"
#include "core/search/results.h"

/* The links that activation follows. Pages that the audience may not see, and votes of too few visitors,
 * count for nothing: not in a share, in wp_clicks_in, or against the budget. */

/* Two pages may have several: a written link, a learned one, and a co-occurrence. */
typedef struct {
    WpPageId to;
    float share; /* of the page's activation; its shares sum to at most 1 */
    WpEdgeKind kind;
} WpEdge;

typedef struct {
    const WpMap *map;
    const WpRankSettings *settings;
    const WpAudience *audience;
    gint64 budget; /* falls by one for each link read; the caller stops reading when it is spent */
} WpEdgeSource;

typedef enum {
    WP_EDGES_STRONG, /* by all evidence, those whose share is worth passing on */
    WP_EDGES_ALL,    /* by all evidence */
    WP_EDGES_DIRECT, /* written links and single clicks */
    WP_EDGES_AHEAD,  /* where the page's readers get to later */
} WpEdgeChoice;

/* Appends a page's edges to an array of WpEdge: the strongest thousand at most. */
void wp_edges_append(WpEdgeSource *source, const WpPage *page, WpEdgeChoice choice, GArray *edges);

/* How many of the pages in `ids` (32 at most) the page's main content links to. */
guint wp_edges_count_cited(WpEdgeSource *source, const WpPage *page, const WpPageId *ids, guint count);

/* The clicks that have led to the page, after evaporation. Unlike `arrivals`, none from hidden pages. */
double wp_clicks_in(WpEdgeSource *source, const WpPage *page);

typedef struct WpNode WpNode;
typedef struct WpSubgraph WpSubgraph;

/* How a flow from words differs from one from a clue. */
typedef struct {
    /* Whether an edge carries its inflow. `to` is NULL for a page that is not yet in the graph. */
    gboolean (*carries)(const WpNode *from, const WpEdge *edge, const WpNode *to, double amount_in);
    /* The share of an inflow that the page passes on in its turn. */
    double (*conductance)(const WpNode *node);
    /* What pages are ranked by. It never falls during a flow. */
    double (*activation)(const WpSubgraph *graph, const WpNode *node);
    guint most_neighbours; /* that `spread` explores beside the sources */
    double negligible;     /* for `agent`: see pass_on */
    guint most_fruitless;  /* of `agent`: pages in a row that may leave the top unchanged */
} WpFlow;

struct WpNode {
    const WpPage *page;
    double keyword;         /* as a share of the best match's score; 0 for a page that is no match */
    double clicks_in;       /* of a match, once it has been explored */
    double draw, agreement; /* a sum and a product over the clues: see activation.c */
    double most_received;
    const WpPage *via; /* which gave that */
    WpEdgeKind via_kind;
    guint first_edge, edge_count;
    guint is_clue : 1;
    guint is_beside_clue : 1;
    guint is_read : 1;
    guint is_touched : 1;
    /* The rest is cleared for each flow. */
    guint is_explored : 1;
    guint is_in_top : 1;
    double inflow[WP_EDGE_KINDS];
    double ahead;   /* its share of where the clue's readers get to later */
    double pending; /* activation not yet passed on */
    double traced;  /* its activation as the trace last had it */
};

struct WpSubgraph {
    WpEdgeSource source;
    GPtrArray *nodes;  /* WpNode, in the order of their coming; a node never moves */
    GPtrArray *blocks; /* which hold them */
    GHashTable *by_id;
    GArray *edges;
    guint touched;          /* pages that have passed activation on or received some */
    double usual_clicks_in; /* among the best matches */
    const WpFlow *flow;
    WpNode *top[WP_LIST_LENGTH]; /* the most active pages, in no order */
    guint top_count;
    double top_bar;    /* none of the top is less active */
    guint top_changes; /* rises whenever a page joins them */
    WpTrace *trace;    /* or NULL */
};

void wp_subgraph_init(WpSubgraph *graph, const WpMap *map, const WpRankSettings *settings,
                      const WpAudience *audience);
void wp_subgraph_clear(WpSubgraph *graph);

static inline WpNode *wp_subgraph_node(const WpSubgraph *graph, guint index) {
    return graph->nodes->pdata[index];
}

static inline double wp_node_inflow(const WpNode *node) {
    return node->inflow[WP_EDGE_WRITTEN] + node->inflow[WP_EDGE_ONWARD] + node->inflow[WP_EDGE_OTHER];
}

/* Adds the page if it is new. The audience must be allowed to see it. */
WpNode *wp_subgraph_add(WpSubgraph *graph, const WpPage *page);

/* Reads the page's edges, and a match's clicks in, unless that is done or the budget is spent. */
void wp_subgraph_read(WpSubgraph *graph, WpNode *node);

/* Starts a flow, which may read about so many links. Its sources are then given `pending` activation. */
void wp_subgraph_begin(WpSubgraph *graph, const WpFlow *flow, gint64 budget);

/* Lets the page join the top if it is now active enough. */
void wp_subgraph_rank(WpSubgraph *graph, WpNode *node);

/* Carries the flow through. `clue` is NULL for that from the words. */
void wp_flow(WpSubgraph *graph, WpSearchMethod method, const WpNode *clue);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpSubgraph, wp_subgraph_clear)
