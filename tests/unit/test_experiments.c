#include <math.h>
#include <string.h>

#include "lab/maze.h"
#include "lab/society_runs.h"
#include "lab/statistics.h"

#define CLOSE 1e-5

static WpClusters *cluster(const WpGrid *grid, const WpPoint *spots, guint count, guint clusters) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    return wp_clusters_new(grid, spots, count, &(WpClustering){clusters, 10, 20}, random);
}

static void test_quality_is_as_worked_out_wherever_the_edges_fall(void) {
    static const WpPoint example[] = {{0, 0}, {2, 0}, {4, 0}, {10, 10}, {10, 12}};
    const WpGrid grid = {100, WP_EDGES_WRAP};
    for (int shift = 0; shift < 100; shift++) {
        WpPoint spots[G_N_ELEMENTS(example)];
        for (gsize i = 0; i < G_N_ELEMENTS(example); i++)
            spots[i] = wp_grid_wrapped(&grid, (WpPoint){example[i].x + shift, example[i].y - shift});
        g_autoptr(WpClusters) clusters = cluster(&grid, spots, G_N_ELEMENTS(spots), 2);
        g_assert_cmpfloat_with_epsilon(wp_clusters_quality(clusters), 1.1, CLOSE);
    }
}

static void test_the_silhouette_sees_across_an_edge_but_not_a_wall(void) {
    static const WpPoint spots[] = {{0, 0}, {2, 0}, {96, 0}, {98, 0}};
    g_autoptr(WpClusters) wrapped = cluster(&(WpGrid){100, WP_EDGES_WRAP}, spots, 4, 2);
    g_assert_cmpfloat_with_epsilon(wp_clusters_silhouette(wrapped), (1 / 3.0 + 3 / 5.0) / 2, CLOSE);
    g_autoptr(WpClusters) walled = cluster(&(WpGrid){100, WP_EDGES_WALLS}, spots, 4, 2);
    g_assert_cmpfloat_with_epsilon(wp_clusters_silhouette(walled), (95 / 97.0 + 93 / 95.0) / 2, CLOSE);
}

static void test_diversity_is_as_worked_out(void) {
    static const WpPoint spots[] = {{0, 0}, {1, 0}, {30, 0}, {31, 0}};
    static const WpNodeKind kinds[] = {WP_NODE_POLICY, WP_NODE_POLICY, WP_NODE_POLICY, WP_NODE_DESIRABLE};
    const WpGrid grid = {100, WP_EDGES_WRAP};
    g_autoptr(WpClusters) one = cluster(&grid, spots, 4, 1);
    g_assert_cmpfloat_with_epsilon(wp_clusters_likeness(one, kinds, 1).diversity, 0.179229, CLOSE);
    g_autoptr(WpClusters) two = cluster(&grid, spots, 4, 2);
    WpLikeness likeness = wp_clusters_likeness(two, kinds, 1);
    g_assert_cmpfloat_with_epsilon(likeness.diversity, 0.125, CLOSE);
    g_assert_cmpfloat_with_epsilon(likeness.within, 0.5, CLOSE);
    g_assert_cmpfloat_with_epsilon(likeness.between, 0.5, CLOSE);
}

/* Up to the first NaN. */
static WpSample sample_of(const double *values) {
    WpSample sample = {0};
    for (; !isnan(*values); values++)
        wp_sample_add(&sample, *values);
    return sample;
}

static void test_welchs_p_agrees_with_scipy(void) {
    static const struct {
        double one[7], other[7], p;
    } rows[] = {
        {{1, 2, 3, 4, NAN}, {2, 4, 6, 9, 11, NAN}, 0.07491274505659243},
        {{0, 1, NAN}, {30, 50, NAN}, 0.1570792140983661},
        {{10.1, 10.4, 9.9, 10.6, 10.2, 10.3, NAN},
         {9.1, 9.5, 9.2, 9.0, 9.4, 9.3, NAN},
         1.742542171939101e-05},
        {{1, 3, NAN}, {0, 4, NAN}, 1},
        {{1, NAN}, {2, 3, NAN}, NAN},
        {{1, 1, NAN}, {2, 2, NAN}, NAN},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        WpSample one = sample_of(rows[i].one);
        WpSample other = sample_of(rows[i].other);
        double p = wp_welch_p(&one, &other);
        if (isnan(rows[i].p) ? !isnan(p) : !(fabs(p / rows[i].p - 1) < CLOSE))
            g_test_fail_printf("row %zu: p is %g", i, p);
    }
}

static void test_choices_follow_their_weights_and_ties_fall_evenly(void) {
    static const double weights[] = {0, 3, 2, 3, 0};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double weighted[5] = {0};
    double heaviest[5] = {0};
    double first[5] = {0};
    for (int i = 0; i < 10000; i++) {
        guint order[5];
        wp_pick_order(random, order, 5);
        first[order[0]] += 1e-4;
        weighted[wp_pick_weighted(random, weights, 5)] += 1e-4;
        heaviest[wp_pick_heaviest(random, weights, 5)] += 1e-4;
    }
    for (int i = 0; i < 5; i++) {
        g_assert_cmpfloat_with_epsilon(weighted[i], weights[i] / 8, weights[i] ? 0.02 : CLOSE);
        g_assert_cmpfloat_with_epsilon(heaviest[i], weights[i] == 3 ? 0.5 : 0,
                                       weights[i] == 3 ? 0.02 : CLOSE);
        g_assert_cmpfloat_with_epsilon(first[i], 0.2, 0.02);
    }
}

static void test_a_climber_backs_out_of_dead_ends_and_knows_when_there_is_no_way(void) {
    static const WpMazeEdge edges[] = {{0, 1}, {1, 2}, {0, 3}};
    g_autoptr(GArray) all = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(WpMazeEdge)), edges, 3);
    g_autoptr(WpMaze) maze = wp_maze_new(5, all);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double weights[6] = {0};
    for (guint link = 0; link < maze->links; link++)
        weights[link] = maze->targets[link] == 1;
    maze->goal = 3;
    WpWalk walk = wp_maze_walk(maze, weights, wp_pick_heaviest, random, NULL);
    g_assert_cmpuint(walk.length, ==, 1);
    g_assert_cmpuint(walk.steps, ==, 5);
    maze->goal = 4;
    g_assert_cmpuint(wp_maze_walk(maze, weights, wp_pick_heaviest, random, NULL).length, ==, WP_NO_WAY);
}

static void test_a_true_map_of_any_maze_gives_a_shortest_path(void) {
    for (guint32 seed = 0; seed < 200; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        guint nodes = 2 + seed % 40;
        guint spare = (nodes - 1) * (nodes - 2) / 2;
        WpMazeSize size = {nodes, nodes - 1 + wp_pick(random, MIN(spare, nodes) + 1)};
        g_autoptr(WpMaze) maze = wp_maze_new_random(size, random);
        g_assert_cmpuint(maze->links, ==, 2 * size.edges);
        g_autofree guint *distances = g_new0(guint, nodes);
        g_autofree double *weights = g_new0(double, maze->links);
        wp_maze_distances(maze, maze->goal, distances);
        for (guint link = 0; link < maze->links; link++) {
            g_assert_cmpuint(distances[maze->targets[link]], !=, WP_NO_WAY);
            weights[link] = 1 / (1.0 + distances[maze->targets[link]]);
        }
        g_assert_cmpuint(wp_maze_walk(maze, weights, wp_pick_heaviest, random, NULL).steps, ==,
                         maze->shortest);
    }
}

static void check_places(const WpSociety *society, const WpPoint *before) {
    const WpGrid *grid = &society->rules->grid;
    for (guint i = 0; i < society->rules->agents; i++) {
        WpPoint spot = society->spots[i];
        g_assert_true(spot.x >= 0 && spot.y >= 0 && spot.x < grid->side && spot.y < grid->side);
        g_assert_cmpfloat(wp_squared_distance(grid, before[i], spot), <=, 2);
        for (guint other = 0; other < i; other++)
            g_assert_cmpfloat(wp_squared_distance(grid, society->spots[other], spot), >=, 1);
    }
}

static guint count_kind(const WpFcms *minds, guint mind, WpNodeKind kind) {
    guint count = 0;
    for (guint node = 0; node < minds->nodes; node++)
        count += wp_fcm_kinds(minds, mind)[node] == kind;
    return count;
}

static void test_agents_step_to_free_cells_and_change_their_maps_only_as_allowed(void) {
    for (guint32 seed = 0; seed < 24; seed++) {
        gboolean adapts = seed % 2;
        const WpSocietyRules rules = {.grid = {4 + seed / 2, seed / 2 % 2},
                                      .agents = 16,
                                      .cycles = 30,
                                      .nodes = 6,
                                      .policies = 2,
                                      .utilities = 2,
                                      .first_range = 0.5,
                                      .least_range = 2,
                                      .shrinking = 0.9,
                                      .recency = 0.1,
                                      .imitation = WP_IMITATE_BY_SWAP,
                                      .swarm = {1.2, 0.4, 2, 3, 2, -1, 1}};
        g_autoptr(WpSociety) start = wp_society_new(&rules, seed);
        g_autoptr(WpSociety) society = wp_society_new(&rules, seed);
        while (society->cycle < rules.cycles) {
            g_autofree WpPoint *before = g_memdup2(society->spots, rules.agents * sizeof *before);
            wp_society_cycle(society, adapts);
            check_places(society, before);
        }
        const WpFcms *minds = society->fcms;
        for (guint i = 0; i < rules.agents; i++)
            for (WpNodeKind kind = 0; kind < WP_NODE_KINDS; kind++)
                g_assert_cmpuint(count_kind(minds, i, kind), ==, count_kind(start->fcms, i, kind));
        gboolean has_moved = FALSE;
        for (gsize edge = 0; edge < rules.agents * minds->edges; edge++) {
            g_assert_cmpfloat(fabs(minds->weights[edge]), <=, 1);
            has_moved |= minds->weights[edge] != start->fcms->weights[edge];
        }
        gsize bytes = (gsize)rules.agents * rules.nodes * sizeof *minds->kinds;
        g_assert_cmpint(memcmp(minds->kinds, start->fcms->kinds, bytes) != 0, ==, adapts);
        g_assert_cmpint(has_moved, ==, adapts);
    }
}

static void test_coalitions_are_chains_of_neighbours_with_the_largest_first(void) {
    static const WpPoint spots[] = {{10, 10}, {20, 20}, {10, 11}, {0, 0}, {28, 0}, {2, 0}};
    const WpSocietyRules rules = {.grid = {30, WP_EDGES_WRAP}, .agents = 6, .nodes = 2, .first_range = 0.07};
    g_autoptr(WpSociety) society = wp_society_new(&rules, 1);
    memcpy(society->spots, spots, sizeof spots);
    static const int expected[] = {1, -1, 1, 0, 0, 0};
    int coalition_of[6];
    g_assert_cmpuint(wp_society_coalitions(society, coalition_of), ==, 2);
    g_assert_cmpmem(coalition_of, sizeof coalition_of, expected, sizeof expected);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/clusters/quality", test_quality_is_as_worked_out_wherever_the_edges_fall);
    g_test_add_func("/clusters/silhouette", test_the_silhouette_sees_across_an_edge_but_not_a_wall);
    g_test_add_func("/clusters/diversity", test_diversity_is_as_worked_out);
    g_test_add_func("/statistics/welch", test_welchs_p_agrees_with_scipy);
    g_test_add_func("/chance/choices", test_choices_follow_their_weights_and_ties_fall_evenly);
    g_test_add_func("/maze/backtracking",
                    test_a_climber_backs_out_of_dead_ends_and_knows_when_there_is_no_way);
    g_test_add_func("/maze/shortest", test_a_true_map_of_any_maze_gives_a_shortest_path);
    g_test_add_func("/society/steps", test_agents_step_to_free_cells_and_change_their_maps_only_as_allowed);
    g_test_add_func("/society/coalitions", test_coalitions_are_chains_of_neighbours_with_the_largest_first);
    return g_test_run();
}
