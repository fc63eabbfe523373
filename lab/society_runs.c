#include "lab/society_runs.h"

#include <math.h>
#include <string.h>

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

#define CORNER_SHARE 0.2

static GArray *stages_new(guint cycles) {
    GArray *stages = g_array_new(FALSE, FALSE, sizeof(WpSocietyStage));
    for (guint cycle = 0, step = 1; cycle < cycles; cycle += step) {
        g_array_append_vals(stages, &(WpSocietyStage){.cycle = cycle}, 1);
        step = cycle == 10 * step ? cycle : step;
    }
    return g_array_append_vals(stages, &(WpSocietyStage){.cycle = cycles}, 1);
}

static gboolean is_near_edge(const WpGrid *grid, double place) {
    return MIN(place, grid->side - 1 - place) + 0.5 < CORNER_SHARE * grid->side;
}

static gboolean is_carefree(const WpFcms *fcms, guint index) {
    for (guint node = 0; node < fcms->nodes; node++)
        if (wp_fcm_kinds(fcms, index)[node] == WP_NODE_UNDESIRABLE)
            return FALSE;
    return TRUE;
}

static void measure(const WpSociety *society, const WpClustering *clustering, guint32 seed, double *values) {
    const WpSocietyRules *rules = society->rules;
    g_autoptr(GRand) random = g_rand_new_with_seed(seed); /* so that measuring does not steer the run */
    g_autoptr(WpClusters) clusters =
        wp_clusters_new(&rules->grid, society->spots, rules->agents, clustering, random);
    WpLikeness likeness = wp_clusters_likeness(clusters, society->fcms->kinds, rules->nodes);
    double fitness = 0;
    double carefree = 0;
    double in_corners = 0;
    for (guint agent = 0; agent < rules->agents; agent++) {
        WpPoint spot = society->spots[agent];
        fitness += society->agents[agent].fitness;
        carefree += is_carefree(society->fcms, agent);
        in_corners += is_near_edge(&rules->grid, spot.x) && is_near_edge(&rules->grid, spot.y);
    }
    values[WP_SOCIETY_QUALITY] = wp_clusters_quality(clusters);
    values[WP_SOCIETY_SILHOUETTE] = wp_clusters_silhouette(clusters);
    values[WP_SOCIETY_FITNESS] = fitness / rules->agents;
    values[WP_SOCIETY_DIVERSITY] = likeness.diversity;
    values[WP_SOCIETY_CAREFREE] = carefree / rules->agents;
    values[WP_SOCIETY_WITHIN] = likeness.within;
    values[WP_SOCIETY_BETWEEN] = likeness.between;
    values[WP_SOCIETY_CORNERS] = in_corners / rules->agents;
}

static void count_together(const WpSociety *society, guint *together) {
    guint agents = society->rules->agents;
    gsize maps = society->rules->maps->count;
    g_autofree int *coalition_of = g_new0(int, agents);
    g_autofree guint8 *is_counted = g_new0(guint8, maps * maps);
    wp_society_coalitions(society, coalition_of);
    for (guint one = 0; one < agents; one++) {
        for (guint other = 0; coalition_of[one] >= 0 && other < agents; other++) {
            gsize pair = one % maps * maps + other % maps;
            if (one != other && coalition_of[one] == coalition_of[other] && !is_counted[pair]) {
                is_counted[pair] = TRUE;
                together[pair]++;
            }
        }
    }
}

WpSocietyRuns *wp_society_runs_new(const WpSocietyRules *rules, const WpClustering *clustering, guint runs,
                                   GRand *random, const WpWatch *watch) {
    WpSocietyRuns *result = g_new(WpSocietyRuns, 1);
    *result = (WpSocietyRuns){.count = runs, .stages = stages_new(rules->cycles)};
    for (WpSocietyArm arm = 0; arm < WP_SOCIETY_ARMS; arm++) {
        result->qualities[arm] = g_new0(double, runs);
        if (rules->maps)
            result->together[arm] = g_new0(guint, (gsize)rules->maps->count * rules->maps->count);
    }
    guint64 done = 0;
    guint64 total = (guint64)runs * WP_SOCIETY_ARMS * rules->cycles;
    for (guint run = 0; run < runs; run++) {
        guint32 seed = g_rand_int(random);
        guint32 measuring_seed = g_rand_int(random);
        for (WpSocietyArm arm = 0; arm < WP_SOCIETY_ARMS; arm++) {
            g_autoptr(WpSociety) society = wp_society_new(rules, seed);
            for (guint i = 0; i < result->stages->len; i++) {
                WpSocietyStage *stage = &g_array_index(result->stages, WpSocietyStage, i);
                while (society->cycle < stage->cycle && wp_watch_tell(watch, done++, total))
                    wp_society_cycle(society, arm == WP_SOCIETY_ADAPTIVE);
                double values[WP_SOCIETY_MEASURES];
                measure(society, clustering, measuring_seed, values);
                for (WpSocietyMeasure which = 0; which < WP_SOCIETY_MEASURES; which++)
                    wp_sample_add(&stage->measures[arm][which], values[which]);
                result->qualities[arm][run] = values[WP_SOCIETY_QUALITY];
                if (run == 0)
                    stage->spots[arm] = g_memdup2(society->spots, rules->agents * sizeof(WpPoint));
            }
            if (rules->maps)
                count_together(society, result->together[arm]);
            if (run == 0)
                result->first[arm] = g_steal_pointer(&society);
        }
    }
    return result;
}

void wp_society_runs_free(WpSocietyRuns *runs) {
    for (WpSocietyArm arm = 0; arm < WP_SOCIETY_ARMS; arm++) {
        for (guint i = 0; i < runs->stages->len; i++)
            g_free(g_array_index(runs->stages, WpSocietyStage, i).spots[arm]);
        g_free(runs->qualities[arm]);
        g_free(runs->together[arm]);
        g_clear_pointer(&runs->first[arm], wp_society_free);
    }
    g_array_unref(runs->stages);
    g_free(runs);
}
