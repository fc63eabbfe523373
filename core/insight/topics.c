#include "core/insight/topics.h"

#include <math.h>

#include "core/insight/topics/linkage.h"
#include "core/insight/topics/sums.h"

#define MOST_BROADEST 12
#define PAGES_A_TOPIC 12.0 /* in the smallest */
#define TOPICS_A_TOPIC 6.0
/* One of the broadest topics has at least this share of their mean size, or it joins the rest. */
#define LEAST_SHARE 0.08

/* A page, or a cluster of nodes. */
typedef struct {
    guint32 size;
    guint32 page;
    GPtrArray *members; /* NULL for a page */
} Node;

static Node *node_new(GPtrArray *owner, Node node) {
    g_ptr_array_add(owner, g_memdup2(&node, sizeof node));
    return owner->pdata[owner->len - 1];
}

static void node_free(void *data) {
    Node *node = data;
    g_clear_pointer(&node->members, g_ptr_array_unref);
    g_free(node);
}

/* C + Cᵀ, without its diagonal. */
static WpSparse *sum_both_ways(guint count, const GArray *links) {
    const WpTopicLink *items = (const WpTopicLink *)links->data;
    g_autofree guint32 *ends = g_new0(guint32, count + 1);
    for (guint i = 0; i < links->len; i++) {
        ends[items[i].from + 1]++;
        ends[items[i].to + 1]++;
    }
    for (guint node = 0; node < count; node++)
        ends[node + 1] += ends[node];
    g_autofree WpCell *cells = g_new0(WpCell, ends[count] + 1);
    for (guint i = 0; i < links->len; i++) {
        cells[ends[items[i].from]++] = (WpCell){items[i].to, items[i].weight};
        cells[ends[items[i].to]++] = (WpCell){items[i].from, items[i].weight};
    }
    WpSparse *sum = wp_sparse_new(count);
    g_auto(WpSums) sums = wp_sums_new(count);
    for (guint32 node = 0, first = 0; node < count; first = ends[node++]) {
        for (guint i = first; i < ends[node]; i++)
            if (cells[i].column != node)
                wp_sums_add(&sums, cells[i].column, cells[i].value);
        guint length = 0;
        while (wp_sums_take(&sums, &cells[first + length]))
            length++;
        g_array_append_vals(sum->cells, &cells[first], length);
        wp_sparse_end_row(sum);
    }
    return sum;
}

/* Divides each tie by the root of both ends' totals. To share a hub then says little of two pages. */
static void weaken_hubs(WpSparse *ties) {
    g_autofree float *roots = g_new0(float, ties->rows + 1);
    for (guint node = 0; node < ties->rows; node++) {
        WpRow row = wp_sparse_row(ties, node);
        for (guint i = 0; i < row.count; i++)
            roots[node] += row.cells[i].value;
        roots[node] = sqrtf(roots[node]);
    }
    for (guint node = 0; node < ties->rows; node++) {
        WpRow row = wp_sparse_row(ties, node);
        for (guint i = 0; i < row.count; i++)
            row.cells[i].value /= roots[node] * roots[row.cells[i].column];
    }
}

/* The ties of higher-order nodes, each of which sums its members'. */
static WpSparse *sum_by_cluster(const WpSparse *ties, const guint32 *cluster_of, guint count) {
    g_autoptr(GArray) links =
        g_array_set_size(g_array_new(FALSE, FALSE, sizeof(WpTopicLink)), ties->cells->len);
    guint length = 0;
    for (guint32 node = 0; node < ties->rows; node++) {
        WpRow row = wp_sparse_row(ties, node);
        for (guint i = 0; i < row.count; i++)
            if (cluster_of[node] < cluster_of[row.cells[i].column])
                g_array_index(links, WpTopicLink, length++) =
                    (WpTopicLink){cluster_of[node], cluster_of[row.cells[i].column], row.cells[i].value};
    }
    return sum_both_ways(count, g_array_set_size(links, length));
}

/* Gives the next level's nodes. One that joins no other goes on as it is. */
static GPtrArray *gather(GPtrArray *owner, const GPtrArray *level, const guint32 *cluster_of, guint count) {
    GPtrArray *next = g_ptr_array_new();
    while (next->len < count)
        g_ptr_array_add(next, node_new(owner, (Node){.members = g_ptr_array_new()}));
    for (guint i = 0; i < level->len; i++) {
        Node *cluster = next->pdata[cluster_of[i]];
        g_ptr_array_add(cluster->members, level->pdata[i]);
        cluster->size += ((const Node *)level->pdata[i])->size;
    }
    for (guint i = 0; i < count; i++) {
        const GPtrArray *members = ((const Node *)next->pdata[i])->members;
        if (members->len == 1)
            next->pdata[i] = members->pdata[0];
    }
    return next;
}

/* Gives the broadest nodes. From level to level their number falls by one ratio. */
static GPtrArray *cluster(GPtrArray *owner, const WpSparse *page_ties, guint tied_pages, guint broadest) {
    GPtrArray *level = g_ptr_array_new();
    for (guint32 page = 0; page < page_ties->rows; page++)
        g_ptr_array_add(level, node_new(owner, (Node){.size = 1, .page = page}));
    double span = MAX(1, tied_pages / PAGES_A_TOPIC / broadest);
    long steps = lround(log(span) / log(TOPICS_A_TOPIC));
    g_autoptr(WpSparse) ties = NULL;
    for (long step = steps; step >= 0; step--) {
        guint wanted = (guint)lround(broadest * pow(span, (double)step / (double)MAX(steps, 1)));
        g_autofree guint32 *sizes = g_new0(guint32, level->len + 1);
        g_autofree guint32 *cluster_of = g_new0(guint32, level->len + 1);
        for (guint i = 0; i < level->len; i++)
            sizes[i] = ((const Node *)level->pdata[i])->size;
        guint count = wp_link_by_average(ties ? ties : page_ties, sizes, wanted, cluster_of);
        g_autoptr(GPtrArray) below = level;
        level = gather(owner, below, cluster_of, count);
        g_autoptr(WpSparse) old = ties;
        ties = sum_by_cluster(old ? old : page_ties, cluster_of, count);
        weaken_hubs(ties);
    }
    return level;
}

static int largest_first(const void *left, const void *right) {
    guint32 a = (*(const Node *const *)left)->size;
    guint32 b = (*(const Node *const *)right)->size;
    return (a < b) - (a > b);
}

typedef struct {
    const Node *node;
    guint32 parent;
} Visit;

static void push_members(GArray *stack, GPtrArray *members, guint32 parent) {
    g_ptr_array_sort(members, largest_first);
    for (guint i = members->len; i-- > 0;)
        g_array_append_vals(stack, &(Visit){members->pdata[i], parent}, 1);
}

static void list_topics(WpTopics *topics, GPtrArray *broadest, const Node *rest) {
    GArray *items = g_array_new(FALSE, FALSE, sizeof(WpTopic));
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(Visit));
    if (rest->size)
        g_array_append_vals(stack, &(Visit){rest, WP_NO_TOPIC}, 1);
    push_members(stack, broadest, WP_NO_TOPIC);
    for (guint32 listed = 0; stack->len > 0;) {
        Visit visit = g_array_index(stack, Visit, stack->len - 1);
        g_array_set_size(stack, stack->len - 1);
        if (!visit.node->members) {
            topics->order[listed++] = visit.node->page;
            topics->topic_of[visit.node->page] = visit.parent;
            continue;
        }
        guint32 depth =
            visit.parent == WP_NO_TOPIC ? 0 : g_array_index(items, WpTopic, visit.parent).depth + 1;
        g_array_append_vals(
            items, &(WpTopic){visit.parent, depth, listed, visit.node->size, 1, visit.node == rest}, 1);
        push_members(stack, visit.node->members, items->len - 1);
    }
    topics->count = items->len;
    topics->items = (WpTopic *)g_array_free(items, FALSE);
    for (guint i = topics->count; i-- > 0;)
        if (topics->items[i].parent != WP_NO_TOPIC)
            topics->items[topics->items[i].parent].span += topics->items[i].span;
}

WpTopics *wp_topics_new(guint page_count, const GArray *links, guint broadest) {
    WpTopics *topics = g_new(WpTopics, 1);
    *topics = (WpTopics){.page_count = page_count,
                         .topic_of = g_new0(guint32, page_count + 1),
                         .order = g_new0(guint32, page_count + 1),
                         .ties = sum_both_ways(page_count, links)};
    weaken_hubs(topics->ties);
    guint tied_pages = 0;
    for (guint page = 0; page < page_count; page++)
        tied_pages += wp_sparse_row(topics->ties, page).count > 0;
    if (broadest == 0)
        broadest = (guint)CLAMP(lround(sqrt(tied_pages) / 2), 1, MOST_BROADEST);

    g_autoptr(GPtrArray) owner = g_ptr_array_new_with_free_func(node_free);
    g_autoptr(GPtrArray) level = cluster(owner, topics->ties, tied_pages, broadest);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    Node *rest = node_new(owner, (Node){.members = g_ptr_array_new()});
    for (guint i = 0; i < level->len; i++) {
        Node *node = level->pdata[i];
        gboolean stands = node->members && node->size >= LEAST_SHARE * tied_pages / broadest;
        g_ptr_array_add(stands ? kept : rest->members, node);
        rest->size += stands ? 0 : node->size;
    }
    list_topics(topics, kept, rest);
    return topics;
}

void wp_topics_free(WpTopics *topics) {
    g_free(topics->items);
    g_free(topics->topic_of);
    g_free(topics->order);
    wp_sparse_free(topics->ties);
    g_free(topics);
}

guint32 wp_topic_at_depth(const WpTopics *topics, guint32 page, guint32 depth) {
    guint32 topic = topics->topic_of[page];
    while (topics->items[topic].depth > depth)
        topic = topics->items[topic].parent;
    return topic;
}

guint wp_topic_neighbours(const WpTopics *topics, guint32 topic, WpCell *nearest, guint room) {
    const WpTopic *own = &topics->items[topic];
    g_auto(WpSums) by_smallest = wp_sums_new(topics->count);
    for (guint i = own->first; i < own->first + own->size; i++) {
        WpRow row = wp_sparse_row(topics->ties, topics->order[i]);
        for (const WpCell *tie = row.cells; tie < row.cells + row.count; tie++)
            wp_sums_add(&by_smallest, topics->topic_of[tie->column], tie->value);
    }
    g_auto(WpSums) sums = wp_sums_new(topics->count);
    float total = 0;
    for (WpCell cell; wp_sums_take(&by_smallest, &cell);) {
        while (topics->items[cell.column].depth > own->depth)
            cell.column = topics->items[cell.column].parent;
        if (!wp_topic_holds(topics, cell.column, topic)) {
            wp_sums_add(&sums, cell.column, cell.value);
            total += cell.value;
        }
    }
    guint count = 0;
    for (WpCell cell; wp_sums_take(&sums, &cell);)
        count = wp_cells_offer(nearest, count, room, (WpCell){cell.column, cell.value / total});
    return count;
}
