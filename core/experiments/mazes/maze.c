#include "core/experiments/mazes/maze.h"

#include "core/experiments/chance.h"

GArray *wp_random_passages(WpMazeSize size, GRand *random) {
    GArray *passages = g_array_sized_new(FALSE, FALSE, sizeof(WpPassage), size.passages);
    g_autoptr(GHashTable) joined = g_hash_table_new(NULL, NULL);
    while (passages->len < size.passages) {
        gboolean is_growing = passages->len + 1 < size.nodes;
        guint one = is_growing ? passages->len + 1 : wp_pick(random, size.nodes);
        guint other = wp_pick(random, is_growing ? one : size.nodes);
        gsize pair = (gsize)MAX(one, other) * size.nodes + MIN(one, other);
        if (one != other && g_hash_table_add(joined, GSIZE_TO_POINTER(pair)))
            g_array_append_vals(passages, &(WpPassage){one, other}, 1);
    }
    return passages;
}

WpMaze *wp_maze_new(guint nodes, const GArray *passages) {
    WpMaze *maze = g_new(WpMaze, 1);
    *maze = (WpMaze){.nodes = nodes,
                     .links = 2 * passages->len,
                     .first_link = g_new0(guint, nodes + 1),
                     .targets = g_new0(guint, 2 * passages->len + 1)};
    const WpPassage *all = (const WpPassage *)passages->data;
    for (guint i = 0; i < passages->len; i++) {
        maze->first_link[all[i].one]++;
        maze->first_link[all[i].other]++;
    }
    for (guint node = 0; node < nodes; node++)
        maze->first_link[node + 1] += maze->first_link[node];
    for (guint i = 0; i < passages->len; i++) {
        maze->targets[--maze->first_link[all[i].one]] = all[i].other;
        maze->targets[--maze->first_link[all[i].other]] = all[i].one;
    }
    return maze;
}

WpMaze *wp_maze_new_random(WpMazeSize size, GRand *random) {
    g_autoptr(GArray) passages = wp_random_passages(size, random);
    WpMaze *maze = wp_maze_new(size.nodes, passages);
    g_autofree guint *distances = g_new0(guint, size.nodes);
    maze->start = wp_maze_distances(maze, 0, distances);
    maze->goal = wp_maze_distances(maze, maze->start, distances);
    maze->shortest = distances[maze->goal];
    return maze;
}

void wp_maze_free(WpMaze *maze) {
    g_free(maze->first_link);
    g_free(maze->targets);
    g_free(maze);
}

guint wp_maze_distances(const WpMaze *maze, guint from, guint *distances) {
    g_autofree guint *queue = g_new0(guint, maze->nodes + 1);
    for (guint node = 0; node < maze->nodes; node++)
        distances[node] = WP_NO_WAY;
    distances[queue[0] = from] = 0;
    guint reached = 1;
    for (guint done = 0; done < reached; done++) {
        guint node = queue[done];
        for (guint link = maze->first_link[node]; link < maze->first_link[node + 1]; link++)
            if (distances[maze->targets[link]] == WP_NO_WAY)
                distances[queue[reached++] = maze->targets[link]] = distances[node] + 1;
    }
    guint farthest = from;
    for (guint node = 0; node < maze->nodes; node++)
        if (distances[node] != WP_NO_WAY && distances[node] > distances[farthest])
            farthest = node;
    return farthest;
}

WpWalk wp_maze_walk(const WpMaze *maze, const double *weights, WpChoice choose, GRand *random, guint *path) {
    G_GNUC_UNUSED g_autofree guint *own_path = path ? NULL : (path = g_new0(guint, maze->nodes));
    g_autofree guint8 *is_visited = g_new0(guint8, maze->nodes);
    g_autofree guint *open = g_new0(guint, maze->links);
    g_autofree double *open_weights = g_new(double, maze->links);
    WpWalk walk = {0};
    for (guint node = maze->start; node != maze->goal; walk.steps++) {
        is_visited[node] = TRUE;
        guint count = 0;
        for (guint link = maze->first_link[node]; link < maze->first_link[node + 1]; link++) {
            open[count] = link;
            open_weights[count] = weights[link];
            count += !is_visited[maze->targets[link]];
        }
        if (count)
            path[walk.length++] = open[choose(random, open_weights, count)];
        else if (walk.length-- == 0)
            return (WpWalk){WP_NO_WAY, walk.steps};
        node = walk.length ? maze->targets[path[walk.length - 1]] : maze->start;
    }
    return walk;
}
