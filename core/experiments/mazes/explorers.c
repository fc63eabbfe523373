#include "core/experiments/mazes/explorers.h"

#include <string.h>

#include "core/collective/cognitive_map.h"
#include "core/experiments/chance.h"

static GArray *scores_new(guint explorers) {
    static const guint digits[] = {1, 2, 5};
    GArray *scores = g_array_new(FALSE, FALSE, sizeof(WpCollectiveScore));
    for (guint power = 1; power < explorers; power *= 10)
        for (gsize i = 0; i < G_N_ELEMENTS(digits) && digits[i] * power < explorers; i++)
            g_array_append_vals(scores, &(WpCollectiveScore){.size = digits[i] * power}, 1);
    return g_array_append_vals(scores, &(WpCollectiveScore){.size = explorers}, 1);
}

static void explore(const WpMaze *maze, double tried_weight, GRand *random, double *map) {
    g_autofree double *freshness = g_new0(double, maze->links); /* 0 until tried, then -1 */
    g_autofree guint *last_exits = g_new0(guint, maze->nodes);  /* the link, plus 1 */
    memset(map, 0, maze->links * sizeof *map);
    for (guint node = maze->start; node != maze->goal;) {
        guint first = maze->first_link[node];
        guint link = first + wp_pick_heaviest(random, freshness + first, maze->first_link[node + 1] - first);
        if (last_exits[node])
            map[last_exits[node] - 1] = tried_weight;
        last_exits[node] = link + 1;
        freshness[link] = -1;
        map[link] = 1;
        node = maze->targets[link];
    }
}

static void score_maze(const WpExploring *rules, const WpMaze *maze, GRand *random,
                       WpCollectiveScore *score) {
    g_autofree double *own = g_new0(double, maze->links);
    g_autofree double *shared = g_new0(double, maze->links);
    guint64 sum = 0;
    guint best = WP_NO_WAY;
    for (guint members = 1; members <= rules->explorers; members++) {
        explore(maze, rules->tried_weight, random, own);
        guint alone = wp_maze_walk(maze, own, wp_pick_heaviest, random, NULL).length;
        sum += alone;
        best = MIN(best, alone);
        wp_average_in(shared, own, maze->links, members);
        if (members < score->size)
            continue;
        guint together = wp_maze_walk(maze, shared, wp_pick_heaviest, random, NULL).length;
        wp_sample_add(&score->collective, together);
        wp_sample_add(&score->average_member, (double)sum / members);
        wp_sample_add(&score->best_member, best);
        score->beats_average += (guint64)together * members < sum;
        score->beats_best += together < best;
        score->ties_best += together == best;
        score++;
    }
}

GArray *wp_explore_mazes(const WpExploring *rules, GRand *random, const WpWatch *watch, WpSample *shortest) {
    GArray *scores = scores_new(rules->explorers);
    for (guint i = 0; i < rules->mazes && wp_watch_tell(watch, i, rules->mazes); i++) {
        g_autoptr(WpMaze) maze = wp_maze_new_random(rules->size, random);
        wp_sample_add(shortest, maze->shortest);
        score_maze(rules, maze, random, (WpCollectiveScore *)scores->data);
    }
    return scores;
}
