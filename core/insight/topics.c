#include "core/insight/topics.h"

#include <math.h>

#include "core/arrays.h"

/* One level of clustering, by average-linkage cosine distance. */

/* Up to this many nodes, every cosine is exact. Past it, the limits below keep the cost linear. */
#define FEW_NODES 128
#define MOST_IN_ROW 20
#define MOST_IN_COLUMN 24
#define MOST_ALIKE 16
/* No cluster grows past this many times the mean. */
#define LARGEST_SHARE 2.2

typedef struct {
    guint32 merged_into; /* itself, while it stands */
    guint32 size;
    GArray
        *alike; /* of WpCell: the sum of the cosines of all pairs of pages, with nodes that may have merged */
    gboolean is_chained, is_finished;
} Cluster;

typedef struct {
    guint32 left, right;
    float closeness;
} Merge;

typedef struct {
    Cluster *clusters;
    guint count;
    double largest;
    WpSums sums;
} Linkage;

/* A node gets a tie to itself, so that it is like its neighbours, and not only like theirs. */
static WpSparse *unit_rows(const WpSparse *ties, guint most) {
    WpSparse *units = wp_sparse_new(ties->rows);
    g_autofree WpCell *best = g_new0(WpCell, most + 1);
    for (guint32 node = 0; node < ties->rows; node++) {
        WpRow row = wp_sparse_row(ties, node);
        guint count = 0;
        for (guint i = 0; i < row.count; i++)
            if (count < most || row.cells[i].value > best[most - 1].value)
                count = wp_cells_offer(best, count, most, row.cells[i]);
        if (count > 0)
            best[count++] = (WpCell){node, best[0].value};
        float squares = 0;
        for (guint i = 0; i < count; i++)
            squares += best[i].value * best[i].value;
        for (guint i = 0; i < count; i++)
            wp_sparse_add(units, best[i].column, best[i].value / sqrtf(squares));
        wp_sparse_end_row(units);
    }
    return units;
}

/* Each of the two nodes finds half of their cosine, and both are told. */
static void find_alike(Linkage *linkage, const WpSparse *ties) {
    gboolean is_exact = ties->rows <= FEW_NODES;
    g_autoptr(WpSparse) rows = unit_rows(ties, is_exact ? FEW_NODES : MOST_IN_ROW);
    g_autoptr(WpSparse) columns = wp_sparse_transpose(rows, is_exact ? FEW_NODES : MOST_IN_COLUMN);
    for (guint32 node = 0; node < rows->rows; node++) {
        WpRow row = wp_sparse_row(rows, node);
        for (guint i = 0; i < row.count; i++) {
            WpRow sharers = wp_sparse_row(columns, row.cells[i].column);
            for (guint j = 0; j < sharers.count; j++)
                wp_sums_add(&linkage->sums, sharers.cells[j].column,
                            row.cells[i].value * sharers.cells[j].value);
        }
        WpCell best[FEW_NODES];
        guint count = 0;
        guint room = is_exact ? FEW_NODES : MOST_ALIKE;
        for (WpCell cell; wp_sums_take(&linkage->sums, &cell);)
            if (cell.column != node && (count < room || cell.value > best[room - 1].value))
                count = wp_cells_offer(best, count, room, cell);
        Cluster *own = &linkage->clusters[node];
        for (guint i = 0; i < count; i++) {
            Cluster *other = &linkage->clusters[best[i].column];
            best[i].value *= (float)own->size * (float)other->size / 2;
            g_array_append_vals(other->alike, &(WpCell){node, best[i].value}, 1);
        }
        g_array_append_vals(own->alike, best, count);
    }
}

static guint32 root_of(Cluster *clusters, guint32 node) {
    while (clusters[node].merged_into != node)
        node = clusters[node].merged_into = clusters[clusters[node].merged_into].merged_into;
    return node;
}

/* The mean cosine, discounted where both are large, so that strays find a home before topics fuse. */
static float closeness_of(float cosines, float left, float right) {
    return cosines / (left * right) / sqrtf(left * right / (left + right));
}

/* Its value is 0 if the cluster can merge with none. Brings the cluster's list up to date. */
static WpCell nearest_to(Linkage *linkage, guint32 node) {
    Cluster *own = &linkage->clusters[node];
    WpCell *cells = (WpCell *)own->alike->data;
    for (guint i = 0; i < own->alike->len; i++)
        wp_sums_add(&linkage->sums, root_of(linkage->clusters, cells[i].column), cells[i].value);
    WpCell nearest = {node, 0};
    guint kept = 0;
    for (WpCell cell; wp_sums_take(&linkage->sums, &cell);) {
        const Cluster *other = &linkage->clusters[cell.column];
        if (other == own || other->is_finished || own->size + other->size > linkage->largest)
            continue;
        cells[kept++] = cell;
        float closeness = closeness_of(cell.value, (float)own->size, (float)other->size);
        if (closeness > nearest.value)
            nearest = (WpCell){cell.column, closeness};
    }
    g_array_set_size(own->alike, kept);
    return nearest;
}

static void merge(Linkage *linkage, guint32 into, guint32 node) {
    Cluster *kept = &linkage->clusters[into];
    Cluster *gone = &linkage->clusters[node];
    g_array_append_vals(kept->alike, gone->alike->data, gone->alike->len);
    kept->size += gone->size;
    gone->merged_into = into;
}

/* The nearest-neighbour chain: a merge brings nothing closer, so two that are each other's nearest can merge
 * at once. Ties and rounding may lead back to an earlier link of the chain, which then serves as well. */
static GArray *merge_all(Linkage *linkage) {
    GArray *merges = g_array_new(FALSE, FALSE, sizeof(Merge));
    Cluster *clusters = linkage->clusters;
    g_autofree guint32 *chain = g_new0(guint32, linkage->count + 1);
    guint length = 0;
    for (guint32 start = 0; start < linkage->count;) {
        if (length == 0) {
            if (clusters[start].is_finished || clusters[start].merged_into != start) {
                start++;
                continue;
            }
            chain[length++] = start;
        }
        guint32 node = chain[length - 1];
        clusters[node].is_chained = TRUE;
        WpCell nearest = nearest_to(linkage, node);
        if (nearest.value > 0 && !clusters[nearest.column].is_chained) {
            chain[length++] = nearest.column;
            continue;
        }
        clusters[node].is_finished = TRUE;
        length--;
        if (nearest.value > 0) {
            merge(linkage, nearest.column, node);
            g_array_append_vals(merges, &(Merge){nearest.column, node, nearest.value}, 1);
            while (clusters[nearest.column].is_chained)
                clusters[chain[--length]].is_chained = FALSE;
        }
    }
    return merges;
}

WP_DEFINE_FALLING(closest_first, Merge, .closeness)

/* Makes the closest merges again, and no others. */
static guint cut(Linkage *linkage, GArray *merges, guint most_merges, guint32 *cluster_of) {
    Cluster *clusters = linkage->clusters;
    g_array_sort(merges, closest_first);
    for (guint32 node = 0; node < linkage->count; node++)
        clusters[node].merged_into = node;
    for (guint i = 0; i < MIN(merges->len, most_merges); i++) {
        const Merge *made = &g_array_index(merges, Merge, i);
        clusters[root_of(clusters, made->right)].merged_into = root_of(clusters, made->left);
    }
    guint count = 0;
    for (guint32 node = 0; node < linkage->count; node++)
        if (clusters[node].merged_into == node)
            cluster_of[node] = count++;
    for (guint32 node = 0; node < linkage->count; node++)
        cluster_of[node] = cluster_of[root_of(clusters, node)];
    return count;
}

/* Merges nodes whose rows of `ties` are alike until `wanted` clusters are left, or no more can merge. `sizes`
 * has the pages in each node. Sets each node's cluster, numbered from 0, and returns how many there are. */
static guint link_by_average(const WpSparse *ties, const guint32 *sizes, guint wanted, guint32 *cluster_of) {
    Linkage linkage = {g_new0(Cluster, ties->rows + 1), ties->rows, 0, wp_sums_new(ties->rows)};
    guint tied = 0; /* the others can join nothing, and do not count towards `wanted` */
    for (guint32 node = 0; node < linkage.count; node++) {
        linkage.clusters[node] =
            (Cluster){.merged_into = node,
                      .size = sizes[node],
                      .alike = g_array_sized_new(FALSE, FALSE, sizeof(WpCell), 2 * MOST_ALIKE)};
        linkage.largest += LARGEST_SHARE * sizes[node] / wanted;
        tied += wp_sparse_row(ties, node).count > 0;
    }
    find_alike(&linkage, ties);
    g_autoptr(GArray) merges = merge_all(&linkage);
    guint count = cut(&linkage, merges, tied - MIN(tied, wanted), cluster_of);
    for (guint32 node = 0; node < linkage.count; node++)
        g_array_unref(linkage.clusters[node].alike);
    g_free(linkage.clusters);
    wp_sums_clear(&linkage.sums);
    return count;
}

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
        guint count = link_by_average(ties ? ties : page_ties, sizes, wanted, cluster_of);
        g_autoptr(GPtrArray) below = level;
        level = gather(owner, below, cluster_of, count);
        g_autoptr(WpSparse) old = ties;
        ties = sum_by_cluster(old ? old : page_ties, cluster_of, count);
        weaken_hubs(ties);
    }
    return level;
}

WP_DEFINE_FALLING(largest_first, Node *const, ->size)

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
