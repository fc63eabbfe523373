#include "core/experiments/mazes/specialists.h"

#include <math.h>

#include "core/experiments/chance.h"
#include "core/experiments/mazes/maze.h"

static WpMaze *union_of_maps(const WpRing *ring, guint known, GRand *random) {
    guint nodes = ring->specialists * ring->stretch;
    double passages = CLAMP(round(known * ring->passages_per_node), known - 1, known * (known - 1.0) / 2);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(WpPassage));
    for (guint first = 0; first < nodes; first += ring->stretch) {
        g_autoptr(GArray) own = wp_random_passages((WpMazeSize){known, (guint)passages}, random);
        for (guint i = 0; i < own->len; i++) {
            const WpPassage *passage = &g_array_index(own, WpPassage, i);
            WpPassage on_ring = {(first + passage->one) % nodes, (first + passage->other) % nodes};
            g_array_append_val(all, on_ring);
        }
    }
    return wp_maze_new(nodes, all);
}

/* Each specialist's own maze is connected. */
static gboolean one_knows_both(const WpRing *ring, guint known, guint start, guint goal) {
    guint nodes = ring->specialists * ring->stretch;
    for (guint first = 0; first < nodes; first += ring->stretch)
        if ((start + nodes - first) % nodes < known && (goal + nodes - first) % nodes < known)
            return TRUE;
    return FALSE;
}

WpRingScore wp_solve_on_ring(const WpRing *ring, guint overlap, GRand *random) {
    WpRingScore score = {0};
    guint known = ring->stretch + overlap;
    for (guint world = 0; world < ring->worlds; world++) {
        g_autoptr(WpMaze) maze = union_of_maps(ring, known, random);
        g_autofree guint *distances = g_new0(guint, maze->nodes);
        double alone = 0;
        WpSample lengths = {0};
        for (guint problem = 0; problem < ring->problems; problem++) {
            guint start = wp_pick(random, maze->nodes);
            guint goal = (start + 1 + wp_pick(random, maze->nodes - 1)) % maze->nodes;
            alone += one_knows_both(ring, known, start, goal);
            wp_maze_distances(maze, start, distances);
            if (distances[goal] != WP_NO_WAY)
                wp_sample_add(&lengths, distances[goal]);
        }
        wp_sample_add(&score.alone, alone / ring->problems);
        wp_sample_add(&score.together, (double)lengths.count / ring->problems);
        wp_sample_add(&score.length, wp_sample_mean(&lengths));
    }
    return score;
}

/* Gives the share of successes in the window, and adds each task's chance to `chances`. */
static double practise_once(const WpPractice *practice, double favour, GRand *random, double *chances) {
    guint cells = practice->topics * practice->workers;
    guint window = MIN(practice->window, practice->tasks);
    g_autofree double *gains = g_new0(double, cells); /* skill above the first, by topic and then worker */
    g_autofree double *claims = g_new0(double, practice->workers);
    double successes = 0;
    for (guint task = 0; task < practice->tasks; task++) {
        double *topic = gains + (gsize)wp_pick(random, practice->topics) * practice->workers;
        for (guint worker = 0; worker < practice->workers; worker++)
            claims[worker] = pow(practice->first_skill + topic[worker], favour);
        double *gain = topic + wp_pick_weighted(random, claims, practice->workers);
        double skill = practice->first_skill + *gain;
        chances[task] += skill;
        if (g_rand_double(random) < skill) {
            *gain += practice->learning * (1 - skill);
            successes += task >= practice->tasks - window;
        }
        for (guint cell = 0; cell < cells; cell++)
            gains[cell] *= 1 - practice->forgetting;
    }
    return successes / window;
}

WpSample wp_practise(const WpPractice *practice, double favour, GRand *random, double *curve) {
    g_autofree double *chances = g_new0(double, practice->tasks);
    WpSample success = {0};
    for (guint run = 0; run < practice->runs; run++)
        wp_sample_add(&success, practise_once(practice, favour, random, chances));
    for (guint task = 0; task < practice->tasks; task++)
        curve[task] = chances[task] / practice->runs;
    return success;
}
