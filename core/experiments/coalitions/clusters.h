/* core/experiments/coalitions/clusters.h: k-means on the grid, and how good the clusters are.
 * docs/experiments.md has the formulas. */
#pragma once
#include "core/collective/cognitive_map.h"
#include "core/experiments/coalitions/grid.h"

typedef struct {
    guint clusters, starts, iterations;
} WpClustering;

typedef struct {
    const WpGrid *grid; /* this and the spots stay the caller's */
    const WpPoint *spots;
    guint spot_count, count;
    guint *cluster_of, *sizes;
    WpPoint *centres;
} WpClusters;

/* The tightest of several starts. There are no more clusters than spots. */
WpClusters *wp_clusters_new(const WpGrid *grid, const WpPoint *spots, guint spot_count,
                            const WpClustering *rules, GRand *random);
void wp_clusters_free(WpClusters *clusters);

/* Abramson's Q. */
double wp_clusters_quality(const WpClusters *clusters);
double wp_clusters_silhouette(const WpClusters *clusters);

typedef struct {
    double diversity;
    double within, between; /* the share of nodes on whose kind a pair agrees; NaN without such a pair */
} WpLikeness;

/* `kinds` has a row of `nodes` for each spot. */
WpLikeness wp_clusters_likeness(const WpClusters *clusters, const WpNodeKind *kinds, guint nodes);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpClusters, wp_clusters_free)
