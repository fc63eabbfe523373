#include <math.h>

#include "core/fit/cognitive_map.h"
#include "core/fit/swarm.h"

#define MOST_NODES 10
#define CLOSE 1e-5

/* Every node is joined to every other, and `weights` is by effect. */
typedef struct {
    WpNodeKind kinds[MOST_NODES];
    guint32 first_edge[MOST_NODES + 1], causes[MOST_NODES * MOST_NODES];
    double weights[MOST_NODES * MOST_NODES];
    WpCognitiveMap map;
} Dense;

static void join_all(Dense *dense, guint count, double weight) {
    guint32 edge = 0;
    for (guint effect = 0; effect < count; effect++) {
        for (guint cause = 0; cause < count; cause++) {
            dense->causes[edge] = cause;
            dense->weights[edge] = weight;
            edge += cause != effect;
        }
        dense->first_edge[effect + 1] = edge;
    }
    dense->map = (WpCognitiveMap){count, dense->kinds, dense->first_edge, dense->causes, dense->weights};
}

static void join(Dense *dense, guint cause, guint effect, double weight) {
    dense->weights[dense->first_edge[effect] + cause - (cause > effect)] = weight;
}

static void make_examples(Dense examples[3]) {
    for (int i = 0; i < 3; i++) {
        examples[i] = (Dense){.kinds = {WP_NODE_POLICY, WP_NODE_POLICY, WP_NODE_CONCEPT, WP_NODE_DESIRABLE,
                                        WP_NODE_UNDESIRABLE}};
        join_all(&examples[i], 5, 0);
    }
    join(&examples[0], 0, 2, 0.8);
    join(&examples[0], 1, 2, -0.6);
    join(&examples[0], 2, 3, 0.9);
    join(&examples[0], 2, 4, -0.7);
    join(&examples[0], 4, 2, -0.5);
    join(&examples[1], 0, 2, -0.4);
    join(&examples[1], 1, 3, 0.6);
    join(&examples[1], 2, 3, 0.5);
    join(&examples[1], 3, 4, -0.9);
    for (guint i = 0; i < 2; i++)
        wp_average_in(examples[2].weights, examples[i].weights, G_N_ELEMENTS(examples[i].weights), i + 1);
}

static void test_two_maps_and_their_mean_settle_as_worked_out(void) {
    static const struct {
        int map, policy;
        double state[3], fitness;
        gboolean is_chosen;
    } rows[] = {
        {0, 0, {0.794800, 0.823249, 0.481256}, 0.631081, TRUE},
        {0, 1, {0.373989, 0.747241, 0.578486}, 0.563646, FALSE},
        {1, 0, {0.533267, 0.730492, 0.447790}, 0.619964, FALSE},
        {1, 1, {0.659045, 0.856430, 0.411029}, 0.675706, TRUE},
        {2, 0, {0.682379, 0.778326, 0.470388}, 0.623302, FALSE},
        {2, 1, {0.526369, 0.815105, 0.483020}, 0.627909, TRUE},
    };
    Dense examples[3];
    make_examples(examples);
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        const WpCognitiveMap *map = &examples[rows[i].map].map;
        double state[] = {rows[i].policy == 0, rows[i].policy == 1, 0.5, 0.5, 0.5};
        WpSettling outcome = wp_cognitive_settle(map, state);
        g_assert_cmpuint(outcome.steps, ==, 8);
        g_assert_cmpfloat_with_epsilon(outcome.fitness, rows[i].fitness, CLOSE);
        double chosen[] = {0.5, 0.5, 0.5, 0.5, 0.5};
        g_assert_true((wp_cognitive_choose(map, chosen).policy == rows[i].policy) == rows[i].is_chosen);
        for (int node = 2; node < 5; node++)
            g_assert_cmpfloat_with_epsilon((rows[i].is_chosen ? chosen : state)[node],
                                           rows[i].state[node - 2], CLOSE);
    }
    double next[5];
    wp_cognitive_step(&examples[0].map, (const double[]){1, 0, 0.5, 0.5, 0.5}, next);
    g_assert_cmpfloat_with_epsilon(next[2], 0.740775, CLOSE);
    g_assert_cmpfloat_with_epsilon(next[3], 0.721115, CLOSE);
    g_assert_cmpfloat_with_epsilon(next[4], 0.537430, CLOSE);
}

static void test_rival_concepts_settle_ever_later_and_then_never(void) {
    static const struct {
        guint count, steps;
        WpEnding ending;
    } rows[] = {{1, 6, WP_ENDING_SETTLED}, {6, 33, WP_ENDING_SETTLED}, {10, 100, WP_ENDING_CYCLE}};
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        Dense dense = {0};
        join_all(&dense, rows[i].count, -1);
        double state[MOST_NODES];
        for (int node = 0; node < MOST_NODES; node++)
            state[node] = WP_UNKNOWN_ACTIVATION;
        g_assert_cmpint(wp_cognitive_ending(&dense.map, state), ==, rows[i].ending);
        WpSettling outcome = wp_cognitive_choose(&dense.map, state);
        g_assert_cmpuint(outcome.steps, ==, rows[i].steps);
        g_assert_true(!isnan(outcome.fitness) == (rows[i].ending == WP_ENDING_SETTLED));
        if (rows[i].count == 1)
            g_assert_cmpfloat_with_epsilon(state[0], 0.659025, CLOSE);
    }
}

static void test_a_particle_steps_as_worked_out(void) {
    WpSwarmRules rules = {.own_pull = 2, .leader_pull = 3, .top_speed = 2, .low = -1, .high = 1};
    WpParticle particle = {&(double){0.2}, &(double){0.1}, &(double){0.4}, &(double){-0.6}, 1};
    g_assert_cmpfloat_with_epsilon(wp_swarm_velocity(&rules, 1.2, &particle, 0, 0.5, 0.25), -0.28, CLOSE);
    rules.top_speed = 0.1;
    g_assert_cmpfloat_with_epsilon(wp_swarm_velocity(&rules, 1.2, &particle, 0, 0.5, 0.25), -0.1, CLOSE);

    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    *particle.velocity = -0.28;
    rules = (WpSwarmRules){.first_inertia = 1.5, .last_inertia = 0.5, .top_speed = 2, .low = -1, .high = 1};
    wp_swarm_move(&rules, 0.5, &particle, random);
    g_assert_cmpfloat_with_epsilon(*particle.position, -0.08, CLOSE);
}

static double nearness(const double *position, void *peak) {
    const double *to = peak;
    return position[0] > 0.9 ? NAN : -hypot(position[0] - to[0], position[1] - to[1]);
}

static void test_a_swarm_finds_a_peak_and_never_loses_its_start(void) {
    for (guint32 seed = 0; seed < 20; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        double peak[] = {g_rand_double_range(random, 0.1, 0.8), g_rand_double_range(random, 0.1, 0.9)};
        double best[2];
        WpSwarmSearch search = {WP_USUAL_SWARM(0.25), 2, 12, 60, .score = nearness, .data = peak};
        g_assert_cmpfloat(wp_swarm_search(&search, random, best), >, -0.002);
        search.starts = peak;
        search.start_count = 1;
        g_assert_cmpfloat(wp_swarm_search(&search, random, best), ==, 0);
        g_assert_cmpmem(best, sizeof best, peak, sizeof peak);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cognitive/examples", test_two_maps_and_their_mean_settle_as_worked_out);
    g_test_add_func("/cognitive/rivals", test_rival_concepts_settle_ever_later_and_then_never);
    g_test_add_func("/swarm/step", test_a_particle_steps_as_worked_out);
    g_test_add_func("/swarm/search", test_a_swarm_finds_a_peak_and_never_loses_its_start);
    return g_test_run();
}
