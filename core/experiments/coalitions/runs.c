#include "core/experiments/coalitions/runs.h"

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

static gboolean is_carefree(const WpMinds *minds, guint mind) {
    for (guint node = 0; node < minds->nodes; node++)
        if (wp_mind_kinds(minds, mind)[node] == WP_NODE_UNDESIRABLE)
            return FALSE;
    return TRUE;
}

static void measure(const WpSociety *society, const WpClustering *clustering, guint32 seed, double *values) {
    const WpSocietyRules *rules = society->rules;
    g_autoptr(GRand) random = g_rand_new_with_seed(seed); /* so that measuring does not steer the run */
    g_autoptr(WpClusters) clusters =
        wp_clusters_new(&rules->grid, society->spots, rules->agents, clustering, random);
    WpLikeness likeness = wp_clusters_likeness(clusters, society->minds->kinds, rules->nodes);
    double fitness = 0;
    double carefree = 0;
    double in_corners = 0;
    for (guint agent = 0; agent < rules->agents; agent++) {
        WpPoint spot = society->spots[agent];
        fitness += society->agents[agent].fitness;
        carefree += is_carefree(society->minds, agent);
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
