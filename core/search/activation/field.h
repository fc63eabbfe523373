/* core/search/activation/field.h: the pages that one search has reached, and the step that `spread` and
 * `agent` share: a page passes its activation on. Memory follows the pages reached, never the map.
 * Activation flows over a field several times: once from the words, and once from each clue. */
#pragma once
#include "core/search/activation.h"
#include "core/search/activation/ties.h"

typedef struct WpNode WpNode;
typedef struct WpField WpField;

/* How a flow from words differs from one from a clue. */
typedef struct {
    /* Whether a tie carries its gift. `to` is NULL for a page that is not yet in the field. */
    gboolean (*carries)(const WpNode *from, const WpTie *tie, const WpNode *to, double gift);
    /* The share of a gift that the page passes on in its turn. */
    double (*conductance)(const WpNode *node);
    /* What pages are ranked by. It never falls during a flow. */
    double (*activation)(const WpField *field, const WpNode *node);
    guint most_neighbours; /* that `spread` explores beside the sources */
    double negligible;     /* for `agent`: see wp_field_pass_on */
    guint patience;        /* of `agent`: pages in a row that may bring no new leader */
} WpFlow;

struct WpNode {
    const WpPage *page;
    double keyword;         /* as a share of the best match's score; 0 for a page that is no match */
    double wear;            /* of a match, once it has been explored */
    double draw, agreement; /* a sum and a product over the clues: see from_clues.c */
    double best_gift;
    const WpPage *via; /* which gave that */
    WpTieKind via_kind;
    guint first_tie, tie_count;
    guint is_clue : 1;
    guint is_beside_clue : 1;
    guint is_read : 1;
    guint is_touched : 1;
    /* The rest is cleared for each flow. */
    guint is_explored : 1;
    guint is_leader : 1;
    double inflow[WP_TIE_KINDS];
    double ahead;   /* its share of where the clue's readers get to later */
    double pending; /* activation not yet passed on */
    double traced;  /* its activation as the trace last had it */
};

struct WpField {
    WpTieReader reader;
    GPtrArray *nodes;  /* WpNode, in the order of their coming; a node never moves */
    GPtrArray *blocks; /* which hold them */
    GHashTable *by_id;
    GArray *ties;
    guint touched;     /* pages that have passed activation on or received some */
    double usual_wear; /* among the best matches */
    const WpFlow *flow;
    WpNode *leaders[WP_LIST_LENGTH]; /* the most active pages, in no order */
    guint leader_count;
    double leaders_bar; /* no leader is less active */
    guint new_leaders;  /* rises whenever a page joins them */
    WpTrace *trace;     /* or NULL */
};

void wp_field_init(WpField *field, const WpMap *map, const WpRankSettings *settings,
                   const WpAudience *audience);
void wp_field_clear(WpField *field);

static inline WpNode *wp_field_node(const WpField *field, guint index) {
    return field->nodes->pdata[index];
}

static inline double wp_node_inflow(const WpNode *node) {
    return node->inflow[WP_TIE_WRITTEN] + node->inflow[WP_TIE_ONWARD] + node->inflow[WP_TIE_OTHER];
}

/* Adds the page if it is new. The audience must be allowed to see it. */
WpNode *wp_field_add(WpField *field, const WpPage *page);

/* Reads the page's ties, and a match's wear, unless that is done or the allowance is spent. */
void wp_field_read(WpField *field, WpNode *node);

/* Starts a flow, which may read about so many links. Its sources are then given `pending` activation. */
void wp_field_begin(WpField *field, const WpFlow *flow, gint64 allowance);

/* Lets the page join the leaders if it is now active enough. */
void wp_field_rank(WpField *field, WpNode *node);

/* Shares `amount` among the page's neighbours. A gift under `negligible` times the last leader's activation
 * goes only to a page that has been touched already. */
void wp_field_pass_on(WpField *field, WpNode *node, double amount, double negligible);

/* For a field with a trace: a flow from `clue`, or from the words if that is NULL, has its sources. */
void wp_field_trace_start(WpField *field, const WpNode *clue);
/* Likewise: a step has ended. `explored` is NULL for a round. */
void wp_field_trace_step(WpField *field, const WpNode *explored);

/* The two ways to carry a flow through. */
void wp_flow_by_spreading(WpField *field);
void wp_flow_by_agent(WpField *field);

static inline void wp_flow(WpField *field, WpSearchMethod method, const WpNode *clue) {
    if (field->trace)
        wp_field_trace_start(field, clue);
    (method == WP_SEARCH_AGENT ? wp_flow_by_agent : wp_flow_by_spreading)(field);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpField, wp_field_clear)
