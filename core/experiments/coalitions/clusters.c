#include "core/experiments/coalitions/clusters.h"

#include <math.h>
#include <string.h>

#include "core/experiments/chance.h"

void wp_clusters_free(WpClusters *clusters) {
    g_free(clusters->cluster_of);
    g_free(clusters->sizes);
    g_free(clusters->centres);
    g_free(clusters);
}

static double squared_to_centre(const WpClusters *clusters, guint spot, guint cluster) {
    return wp_squared_distance(clusters->grid, clusters->spots[spot], clusters->centres[cluster]);
}

/* Says whether any spot changed its cluster. */
static gboolean assign(WpClusters *clusters) {
    gboolean has_changed = FALSE;
    memset(clusters->sizes, 0, clusters->count * sizeof *clusters->sizes);
    for (guint spot = 0; spot < clusters->spot_count; spot++) {
        guint nearest = 0;
        for (guint cluster = 1; cluster < clusters->count; cluster++)
            if (squared_to_centre(clusters, spot, cluster) < squared_to_centre(clusters, spot, nearest))
                nearest = cluster;
        has_changed |= clusters->cluster_of[spot] != nearest;
        clusters->cluster_of[spot] = nearest;
        clusters->sizes[nearest]++;
    }
    return has_changed;
}

/* By the mean offset, as the mean position is wrong for a cluster that lies across an edge. */
static void move_centres(WpClusters *clusters) {
    g_autofree WpPoint *moved = g_memdup2(clusters->centres, clusters->count * sizeof *moved);
    for (guint spot = 0; spot < clusters->spot_count; spot++) {
        guint own = clusters->cluster_of[spot];
        WpPoint centre = clusters->centres[own];
        moved[own].x +=
            wp_grid_offset(clusters->grid, centre.x, clusters->spots[spot].x) / clusters->sizes[own];
        moved[own].y +=
            wp_grid_offset(clusters->grid, centre.y, clusters->spots[spot].y) / clusters->sizes[own];
    }
    gboolean wraps = clusters->grid->edges == WP_EDGES_WRAP;
    for (guint i = 0; i < clusters->count; i++)
        clusters->centres[i] = wraps ? wp_grid_wrapped(clusters->grid, moved[i]) : moved[i];
}

static WpClusters *from_one_start(const WpGrid *grid, const WpPoint *spots, guint spot_count,
                                  const WpClustering *rules, GRand *random) {
    guint count = MIN(rules->clusters, spot_count);
    WpClusters *clusters = g_new(WpClusters, 1);
    *clusters = (WpClusters){grid,
                             spots,
                             spot_count,
                             count,
                             g_new0(guint, spot_count),
                             g_new0(guint, count),
                             g_new0(WpPoint, count)};
    g_autofree guint *order = g_new0(guint, spot_count);
    wp_pick_order(random, order, spot_count);
    for (guint i = 0; i < count; i++)
        clusters->centres[i] = spots[order[i]];
    for (guint i = 0; i < rules->iterations && (assign(clusters) || i == 0); i++)
        move_centres(clusters);
    return clusters;
}

static double spread_of(const WpClusters *clusters) {
    double sum = 0;
    for (guint spot = 0; spot < clusters->spot_count; spot++)
        sum += squared_to_centre(clusters, spot, clusters->cluster_of[spot]);
    return sum;
}

WpClusters *wp_clusters_new(const WpGrid *grid, const WpPoint *spots, guint spot_count,
                            const WpClustering *rules, GRand *random) {
    WpClusters *best = from_one_start(grid, spots, spot_count, rules, random);
    for (guint start = 1; start < rules->starts; start++) {
        WpClusters *other = from_one_start(grid, spots, spot_count, rules, random);
        gboolean is_tighter = spread_of(other) < spread_of(best);
        wp_clusters_free(is_tighter ? best : other);
        best = is_tighter ? other : best;
    }
    return best;
}

double wp_clusters_quality(const WpClusters *clusters) {
    g_autofree double *sums = g_new0(double, clusters->count);
    for (guint spot = 0; spot < clusters->spot_count; spot++)
        sums[clusters->cluster_of[spot]] +=
            sqrt(squared_to_centre(clusters, spot, clusters->cluster_of[spot]));
    double quality = 0;
    for (guint spot = 0; spot < clusters->spot_count; spot++) {
        guint own = clusters->cluster_of[spot];
        double share = sums[own] > 0 ? sqrt(squared_to_centre(clusters, spot, own)) / sums[own] : 0;
        quality += (1 - share) * (1 - share) * clusters->sizes[own] / clusters->spot_count;
    }
    return quality;
}

/* As is customary, 0 for a spot that is alone in its cluster. */
static double silhouette_of(const WpClusters *clusters, guint spot) {
    g_autofree double *sums = g_new0(double, clusters->count);
    for (guint other = 0; other < clusters->spot_count; other++)
        sums[clusters->cluster_of[other]] +=
            sqrt(wp_squared_distance(clusters->grid, clusters->spots[spot], clusters->spots[other]));
    guint own = clusters->cluster_of[spot];
    double outside = INFINITY;
    for (guint cluster = 0; cluster < clusters->count; cluster++)
        if (cluster != own && clusters->sizes[cluster])
            outside = MIN(outside, sums[cluster] / clusters->sizes[cluster]);
    if (clusters->sizes[own] == 1 || isinf(outside))
        return 0;
    double inside = sums[own] / (clusters->sizes[own] - 1);
    return (outside - inside) / MAX(inside, outside);
}

double wp_clusters_silhouette(const WpClusters *clusters) {
    double sum = 0;
    for (guint spot = 0; spot < clusters->spot_count; spot++)
        sum += silhouette_of(clusters, spot);
    return sum / clusters->spot_count;
}

static double pairs_among(double count) {
    return count * (count - 1) / 2;
}

WpLikeness wp_clusters_likeness(const WpClusters *clusters, const WpNodeKind *kinds, guint nodes) {
    double diversity = 0;
    double alike_within = 0;
    double alike = 0;
    for (guint node = 0; node < nodes; node++) {
        for (WpNodeKind kind = 0; kind < WP_NODE_KINDS; kind++) {
            g_autofree guint *holders = g_new0(guint, clusters->count);
            for (guint spot = 0; spot < clusters->spot_count; spot++)
                holders[clusters->cluster_of[spot]] += kinds[(gsize)spot * nodes + node] == kind;
            double all_holders = 0;
            for (guint cluster = 0; cluster < clusters->count; cluster++) {
                double share = holders[cluster] ? (double)holders[cluster] / clusters->sizes[cluster] : 1;
                diversity -= share * share * log(share) / log(WP_NODE_KINDS);
                alike_within += pairs_among(holders[cluster]);
                all_holders += holders[cluster];
            }
            alike += pairs_among(all_holders);
        }
    }
    double within = 0;
    for (guint cluster = 0; cluster < clusters->count; cluster++)
        within += pairs_among(clusters->sizes[cluster]);
    double between = pairs_among(clusters->spot_count) - within;
    return (WpLikeness){diversity / clusters->count, within > 0 ? alike_within / within / nodes : NAN,
                        between > 0 ? (alike - alike_within) / between / nodes : NAN};
}
