#include "core/insight/topics/linkage.h"

#include <math.h>

#include "core/insight/topics/sums.h"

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

static int closest_first(const void *left, const void *right) {
    float a = ((const Merge *)left)->closeness;
    float b = ((const Merge *)right)->closeness;
    return (a < b) - (a > b);
}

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

guint wp_link_by_average(const WpSparse *ties, const guint32 *sizes, guint wanted, guint32 *cluster_of) {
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
