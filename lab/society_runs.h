/* lab/society_runs.h: societies run with and without adaptation, and measured on the way. The two arms of a
 * run start alike.
 * Ownership: the rules outlive the result. */
#pragma once
#include "lab/society.h"
#include "lab/statistics.h"

/* K-means on the grid, and how good the clusters are. docs/research/experiments.md has the formulas. */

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

typedef enum {
    WP_SOCIETY_QUALITY,
    WP_SOCIETY_SILHOUETTE,
    WP_SOCIETY_FITNESS,
    WP_SOCIETY_DIVERSITY,
    WP_SOCIETY_CAREFREE, /* the share of agents with no undesirable node */
    WP_SOCIETY_WITHIN,
    WP_SOCIETY_BETWEEN,
    WP_SOCIETY_CORNERS, /* the share of agents in the four corner squares, each a fifth of the side */
    WP_SOCIETY_MEASURES,
} WpSocietyMeasure;

typedef enum {
    WP_SOCIETY_ADAPTIVE,
    WP_SOCIETY_BASELINE,
    WP_SOCIETY_ARMS,
} WpSocietyArm;

/* After 0 to 9 cycles, 10, 20 and so on to 90, 100, 200 and so on, and after the last. */
typedef struct {
    guint cycle;
    WpSample measures[WP_SOCIETY_ARMS][WP_SOCIETY_MEASURES];
    WpPoint *spots[WP_SOCIETY_ARMS]; /* in the first run */
} WpSocietyStage;

typedef struct {
    guint count;
    GArray *stages;                     /* of WpSocietyStage */
    double *qualities[WP_SOCIETY_ARMS]; /* each run's last */
    WpSociety *first[WP_SOCIETY_ARMS];  /* the first run, as it ended */
    /* If the rules have maps, by one map and then another: the runs that ended with both in some
     * coalition. */
    guint *together[WP_SOCIETY_ARMS];
} WpSocietyRuns;

WpSocietyRuns *wp_society_runs_new(const WpSocietyRules *rules, const WpClustering *clustering, guint runs,
                                   GRand *random, const WpWatch *watch);
void wp_society_runs_free(WpSocietyRuns *runs);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpSocietyRuns, wp_society_runs_free)
