#include "core/search/flow.h"

#include <string.h>

#include "core/arrays.h"

/* A page's written links share this many votes, so that they carry activation until clicks take over. */
#define WRITTEN_VOTES 20.0
#define BOILERPLATE_WEIGHT 0.1F
#define MOST_EDGES 1000
/* A written link is dearer to read than a learned one, for its page must be fetched. */
#define WRITTEN_LINK_COST 3

/* What each kind of evidence is worth beside a click. Those of the rules multiply their bonuses. */
typedef struct {
    double rules[WP_RULE_COUNT], ahead, together;
    float least_share;
    gboolean has_written;
} Mix;

#define ALL_EVIDENCE .has_written = TRUE, .rules = {1, 0.6, 0.7}, .ahead = 0.01, .together = 0.01

static const Mix mixes[] = {
    [WP_EDGES_STRONG] = {ALL_EVIDENCE, .least_share = 0.002F},
    [WP_EDGES_ALL] = {ALL_EVIDENCE},
    [WP_EDGES_DIRECT] = {.has_written = TRUE, .rules = {[WP_RULE_FREQUENCY] = 1}},
    [WP_EDGES_AHEAD] = {.ahead = 0.6},
};

/* Each fills `out` with weights in place of shares, and returns how many. */

static guint read_written(const WpEdgeSource *source, const WpPage *page, WpEdge *out) {
    guint count = 0;
    double total = 0;
    for (guint i = 0; i < page->facts.written_count; i++) {
        WpWrittenLink link = page->facts.written[i];
        const WpPage *to = link.in_main ? wp_map_destination(source->map, link.to) : NULL;
        if (to == page || !wp_may_show(to, source->audience))
            continue;
        out[count] = (WpEdge){to->facts.id, to->is_everywhere ? BOILERPLATE_WEIGHT : 1, WP_EDGE_WRITTEN};
        total += out[count++].share;
    }
    float per_weight = (float)(WRITTEN_VOTES / MAX(total, 1));
    for (guint i = 0; i < count; i++)
        out[i].share *= per_weight;
    return count;
}

/* Whether the votes of so many visitors for a link from the page count. */
static gboolean counts(const WpEdgeSource *source, const WpPage *page, WpPageId to, guint visitors) {
    return visitors >= wp_visitors_needed(source->settings, source->map, source->audience, page) &&
           wp_may_show_id(source->map, to, source->audience);
}

static guint read_learned(const WpEdgeSource *source, const Mix *mix, const WpPage *page, WpEdge *out) {
    const WpLinks *links = &page->links;
    const double *bonuses = source->settings->bonuses.of;
    float per_click = (float)(mix->rules[WP_RULE_FREQUENCY] * bonuses[WP_RULE_FREQUENCY] / links->scale);
    float per_jump = (float)(mix->rules[WP_RULE_TRANSITIVITY] * bonuses[WP_RULE_TRANSITIVITY] / links->scale);
    float per_return = (float)(mix->rules[WP_RULE_SYMMETRY] * bonuses[WP_RULE_SYMMETRY] / links->scale);
    guint count = 0;
    for (guint i = 0; i < links->count; i++) {
        const WpLink *link = &links->items[i];
        float onward =
            per_click * link->strength[WP_RULE_FREQUENCY] + per_jump * link->strength[WP_RULE_TRANSITIVITY];
        float weight = onward + per_return * link->strength[WP_RULE_SYMMETRY];
        if (weight > 0 && counts(source, page, link->to, link->visitors))
            out[count++] = (WpEdge){link->to, weight, onward > 0 ? WP_EDGE_ONWARD : WP_EDGE_OTHER};
    }
    return count;
}

static guint read_cooccurrences(const WpEdgeSource *source, const Mix *mix, const WpPage *page, WpEdge *out) {
    const WpLinks *links = &page->links;
    float per_ahead = (float)(mix->ahead / links->scale);
    float per_together = (float)(mix->together / links->scale);
    guint count = 0;
    for (guint i = 0; i < links->cooccurrences.count; i++) {
        const WpCooccurrence *pair = &links->cooccurrences.items[i];
        float weight = per_ahead * pair->ahead + per_together * pair->together;
        if (weight > 0 && counts(source, page, pair->to, pair->visitors))
            out[count++] = (WpEdge){pair->to, weight, pair->ahead > 0 ? WP_EDGE_ONWARD : WP_EDGE_OTHER};
    }
    return count;
}

static guint count_from(const WpEdge *row, guint count, float least) {
    guint passing = 0;
    for (guint i = 0; i < count; i++)
        passing += row[i].share >= least;
    return passing;
}

/* Moves the strongest MOST_TIES of a longer row to its front. Those that get the last places are only within
 * a factor of two of the strongest left out, which spares a sort. */
static void keep_strongest(WpEdge *row, guint count) {
    float bar = 2.0F / MOST_EDGES; /* shares sum to 1, so too many cannot pass this */
    while (count_from(row, count, bar / 2) < MOST_EDGES)
        bar /= 2;
    guint last_places = MOST_EDGES - count_from(row, count, bar);
    guint kept = 0;
    for (guint i = 0; i < count; i++) {
        gboolean is_borderline = row[i].share < bar && row[i].share >= bar / 2 && last_places > 0;
        last_places -= is_borderline;
        if (row[i].share >= bar || is_borderline)
            row[kept++] = row[i];
    }
}

void wp_edges_append(WpEdgeSource *source, const WpPage *page, WpEdgeChoice choice, GArray *edges) {
    const Mix *mix = &mixes[choice];
    guint first = edges->len;
    guint room = page->facts.written_count + page->links.count + page->links.cooccurrences.count;
    if (room == 0)
        return;
    g_array_set_size(edges, first + room);
    WpEdge *row = &g_array_index(edges, WpEdge, first);
    guint written = mix->has_written ? read_written(source, page, row) : 0;
    guint count = written + read_learned(source, mix, page, row + written);
    count += read_cooccurrences(source, mix, page, row + count);
    source->budget -= count - written + WRITTEN_LINK_COST * written;

    /* Where no links are written their votes still stand, so that one click never carries everything. */
    double total = WRITTEN_VOTES;
    for (guint i = written; i < count; i++)
        total += row[i].share;
    float per_weight = (float)(1 / total);
    guint kept = 0;
    for (guint i = 0; i < count; i++) {
        row[kept] = row[i];
        row[kept].share *= per_weight;
        kept += row[kept].share >= mix->least_share;
    }
    if (kept > MOST_EDGES)
        keep_strongest(row, kept);
    g_array_set_size(edges, first + MIN(kept, MOST_EDGES));
}

/* 0 if it is hidden. The page is fetched only where the link cannot be taken as it stands. */
static WpPageId visible_destination(const WpEdgeSource *source, WpPageId id) {
    if (wp_may_show_id(source->map, id, source->audience))
        return id;
    const WpPage *page = wp_map_destination(source->map, id);
    return wp_may_show(page, source->audience) ? page->facts.id : 0;
}

guint wp_edges_count_cited(WpEdgeSource *source, const WpPage *page, const WpPageId *ids, guint count) {
    guint cited = 0; /* a bit for each */
    guint read = 0;
    for (guint i = 0; i < page->facts.written_count; i++) {
        WpWrittenLink link = page->facts.written[i];
        WpPageId to = link.in_main ? visible_destination(source, link.to) : 0;
        read += to != 0;
        for (guint j = 0; j < count; j++)
            cited |= (guint)(to == ids[j]) << j;
    }
    source->budget -= read;
    return (guint)__builtin_popcount(cited);
}

double wp_clicks_in(WpEdgeSource *source, const WpPage *page) {
    double clicks_in = 0;
    guint count = 0;
    for (guint i = 0; i < page->links.count; i++) {
        const WpLink *link = &page->links.items[i];
        if (counts(source, page, link->to, link->visitors)) {
            clicks_in += link->strength[WP_RULE_SYMMETRY];
            count++;
        }
    }
    source->budget -= count;
    return clicks_in / page->links.scale;
}

#define BLOCK_NODES 256

void wp_subgraph_init(WpSubgraph *graph, const WpMap *map, const WpRankSettings *settings,
                      const WpAudience *audience) {
    *graph = (WpSubgraph){.source = {.map = map, .settings = settings, .audience = audience},
                          .nodes = g_ptr_array_new(),
                          .blocks = g_ptr_array_new_with_free_func(g_free),
                          .by_id = g_hash_table_new(NULL, NULL),
                          .edges = g_array_new(FALSE, FALSE, sizeof(WpEdge))};
}

void wp_subgraph_clear(WpSubgraph *graph) {
    g_ptr_array_unref(graph->nodes);
    g_ptr_array_unref(graph->blocks);
    g_hash_table_unref(graph->by_id);
    g_array_unref(graph->edges);
}

static WpNode *find(const WpSubgraph *graph, WpPageId id) {
    return g_hash_table_lookup(graph->by_id, GUINT_TO_POINTER(id));
}

WpNode *wp_subgraph_add(WpSubgraph *graph, const WpPage *page) {
    WpNode *node = find(graph, page->facts.id);
    if (node)
        return node;
    guint place = graph->nodes->len % BLOCK_NODES;
    if (place == 0)
        g_ptr_array_add(graph->blocks, g_new(WpNode, BLOCK_NODES));
    node = (WpNode *)graph->blocks->pdata[graph->blocks->len - 1] + place;
    *node = (WpNode){.page = page, .agreement = 1};
    g_ptr_array_add(graph->nodes, node);
    g_hash_table_insert(graph->by_id, GUINT_TO_POINTER(page->facts.id), node);
    return node;
}

static void touch(WpSubgraph *graph, WpNode *node) {
    graph->touched += !node->is_touched;
    node->is_touched = TRUE;
}

void wp_subgraph_read(WpSubgraph *graph, WpNode *node) {
    if (node->is_read || (graph->source.budget <= 0 && !node->is_clue))
        return;
    node->is_read = TRUE;
    touch(graph, node);
    node->first_edge = graph->edges->len;
    wp_edges_append(&graph->source, node->page, node->is_clue ? WP_EDGES_ALL : WP_EDGES_STRONG, graph->edges);
    node->edge_count = graph->edges->len - node->first_edge;
    if (node->keyword > 0)
        node->clicks_in = wp_clicks_in(&graph->source, node->page);
}

void wp_subgraph_begin(WpSubgraph *graph, const WpFlow *flow, gint64 budget) {
    graph->flow = flow;
    graph->source.budget = budget;
    graph->top_count = 0;
    graph->top_bar = 0;
    for (guint i = 0; i < graph->nodes->len; i++) {
        WpNode *node = wp_subgraph_node(graph, i);
        node->is_explored = node->is_in_top = FALSE;
        node->pending = node->ahead = node->traced = 0;
        memset(node->inflow, 0, sizeof node->inflow);
    }
}

void wp_subgraph_rank(WpSubgraph *graph, WpNode *node) {
    double activation = node->is_in_top ? 0 : graph->flow->activation(graph, node);
    if (activation <= graph->top_bar)
        return;
    guint place = graph->top_count;
    if (place < WP_LIST_LENGTH) {
        graph->top_count++;
    } else {
        for (guint i = 0; i < WP_LIST_LENGTH; i++) {
            double held = graph->flow->activation(graph, graph->top[i]);
            if (i == 0 || held < graph->top_bar) {
                graph->top_bar = held;
                place = i;
            }
        }
        if (activation <= graph->top_bar)
            return;
        graph->top[place]->is_in_top = FALSE;
    }
    graph->top[place] = node;
    node->is_in_top = TRUE;
    graph->top_changes++;
}

static void receive(WpSubgraph *graph, WpNode *to, const WpNode *from, WpEdgeKind kind, double amount_in) {
    touch(graph, to);
    to->inflow[kind] += amount_in;
    to->pending += graph->flow->conductance(to) * amount_in;
    if (amount_in > to->most_received) {
        to->most_received = amount_in;
        to->via = from->page;
        to->via_kind = kind;
    }
    wp_subgraph_rank(graph, to);
    if (G_UNLIKELY(graph->trace))
        g_array_append_vals(graph->trace->inflows, &(WpInflow){from->page, to->page, kind, amount_in}, 1);
}

/* Shares `amount` among the page's neighbours. An inflow under `negligible` times the least activation in the
 * top goes only to a page that has been touched already. */
static void pass_on(WpSubgraph *graph, WpNode *node, double amount, double negligible) {
    wp_subgraph_read(graph, node);
    node->is_explored = TRUE;
    wp_subgraph_rank(graph, node);
    for (guint i = 0; i < node->edge_count; i++) {
        const WpEdge *edge = &g_array_index(graph->edges, WpEdge, node->first_edge + i);
        double amount_in = amount * edge->share;
        WpNode *to = find(graph, edge->to);
        if (amount_in < negligible * graph->top_bar && !(to && to->is_touched))
            continue;
        if (graph->flow->carries(node, edge, to, amount_in))
            receive(graph, to ? to : wp_subgraph_add(graph, wp_map_page(graph->source.map, edge->to)), node,
                    edge->kind, amount_in);
    }
}

static void trace(WpSubgraph *graph, WpTraceStep step) {
    step.touched = graph->touched;
    step.inflows = graph->trace->inflows;
    graph->trace->inflows = g_array_new(FALSE, FALSE, sizeof(WpInflow));
    step.levels = g_array_new(FALSE, FALSE, sizeof(WpLevel));
    for (guint i = 0; i < graph->nodes->len; i++) {
        WpNode *node = wp_subgraph_node(graph, i);
        WpLevel level = {node->page, graph->flow->activation(graph, node)};
        if (level.activation != node->traced)
            g_array_append_val(step.levels, level);
        node->traced = level.activation;
    }
    g_array_append_val(graph->trace->steps, step);
}

/* For a graph with a trace: a flow from `clue`, or from the words if that is NULL, has its sources. */
static void trace_start(WpSubgraph *graph, const WpNode *clue) {
    trace(graph, (WpTraceStep){.clue = clue ? clue->page : NULL});
}

/* Likewise: a step has ended. `explored` is NULL for a round. */
static void trace_step(WpSubgraph *graph, const WpNode *explored) {
    const WpTraceStep *last = &g_array_index(graph->trace->steps, WpTraceStep, graph->trace->steps->len - 1);
    trace(graph, (WpTraceStep){.clue = last->clue,
                               .explored = explored ? explored->page : NULL,
                               .number = last->number + 1});
}

/* `spread`: the sources and their most active neighbours all pass on what they have received, round after
 * round, until the top settles. */

#define MOST_ROUNDS 6

typedef struct {
    WpNode *node;
    double amount;
} Member;

static int fullest_first(const void *left, const void *right) {
    const Member *a = left;
    const Member *b = right;
    return a->amount != b->amount ? WP_COMPARE(b->amount, a->amount)
                                  : WP_COMPARE(a->node->page->facts.id, b->node->page->facts.id);
}

/* Adds the unexplored pages that have most to pass on. */
static void enlist(const WpSubgraph *graph, GArray *members, guint most) {
    g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(Member));
    for (guint i = 0; i < graph->nodes->len; i++) {
        Member member = {wp_subgraph_node(graph, i), wp_subgraph_node(graph, i)->pending};
        if (member.amount > 0 && !member.node->is_explored)
            g_array_append_val(waiting, member);
    }
    g_array_sort(waiting, fullest_first);
    g_array_append_vals(members, waiting->data, MIN(waiting->len, most));
}

/* Returns whether the top changed. */
static gboolean run_round(WpSubgraph *graph, GArray *members) {
    guint top_changes = graph->top_changes;
    for (guint i = 0; i < members->len; i++) {
        Member *member = &g_array_index(members, Member, i);
        member->amount = member->node->pending;
        member->node->pending = 0;
    }
    for (guint i = 0; i < members->len; i++) {
        const Member *member = &g_array_index(members, Member, i);
        if (member->amount > 0)
            pass_on(graph, member->node, member->amount, 0);
    }
    if (graph->trace)
        trace_step(graph, NULL);
    return graph->top_changes != top_changes;
}

static void flow_by_spreading(WpSubgraph *graph) {
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Member));
    enlist(graph, members, G_MAXUINT);
    run_round(graph, members);
    enlist(graph, members, graph->flow->most_neighbours);
    for (int round = 1; round < MOST_ROUNDS; round++)
        if (!run_round(graph, members))
            break;
}

/* `agent`: the most active unexplored page passes its activation on, then the next, until the top stops
 * changing or the budget is spent. It leaves pages untouched that would get too little to matter. */

#define MOST_EXPLORED 60

static WpNode *most_active_unexplored(const WpSubgraph *graph) {
    WpNode *best = NULL;
    double most = -1;
    for (guint i = 0; i < graph->nodes->len; i++) {
        WpNode *node = wp_subgraph_node(graph, i);
        double activation =
            node->pending > 0 && !node->is_explored ? graph->flow->activation(graph, node) : -1;
        if (activation > most) {
            most = activation;
            best = node;
        }
    }
    return best;
}

static void flow_by_agent(WpSubgraph *graph) {
    guint fruitless = 0;
    for (guint explored = 0; explored < MOST_EXPLORED && fruitless < graph->flow->most_fruitless;
         explored++) {
        WpNode *node = most_active_unexplored(graph);
        if (!node)
            return;
        guint top_changes = graph->top_changes;
        pass_on(graph, node, node->pending, graph->flow->negligible);
        if (graph->trace)
            trace_step(graph, node);
        if (graph->top_changes != top_changes)
            fruitless = 0;
        else if (!node->is_in_top) /* the top itself is always explored */
            fruitless++;
    }
}

void wp_flow(WpSubgraph *graph, WpSearchMethod method, const WpNode *clue) {
    if (graph->trace)
        trace_start(graph, clue);
    (method == WP_SEARCH_AGENT ? flow_by_agent : flow_by_spreading)(graph);
}
