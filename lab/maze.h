/* lab/maze.h: a random graph with a start and a goal, and ways through it. A mental map of a maze is an array
 * with a weight for each link. */
#pragma once
#include "lab/experiment.h"

#define WP_NO_WAY G_MAXUINT

/* It makes a link each way. */
typedef struct {
    guint one, other;
} WpMazeEdge;

typedef struct {
    guint nodes, edges; /* enough to join the nodes, and at most one for each pair */
} WpMazeSize;

typedef struct {
    guint nodes, links;
    guint *first_link, *targets; /* the links from node i are first_link[i] up to first_link[i + 1] */
    guint start, goal, shortest; /* set by wp_maze_new_random alone */
} WpMaze;

/* Joins each node to an earlier one, then adds edges anywhere. An array of WpMazeEdge. */
GArray *wp_random_edges(WpMazeSize size, GRand *random);

WpMaze *wp_maze_new(guint nodes, const GArray *edges);
/* The start is farthest from node 0, and the goal farthest from the start. */
WpMaze *wp_maze_new_random(WpMazeSize size, GRand *random);
void wp_maze_free(WpMaze *maze);

/* Fills in each node's distance, or WP_NO_WAY, and gives the farthest node: of equals, the lowest. */
guint wp_maze_distances(const WpMaze *maze, guint from, guint *distances);

typedef struct {
    guint length; /* of the final path, or WP_NO_WAY */
    guint steps;  /* all taken, those back too */
} WpWalk;

/* Chooses among weights, as those of lab/statistics.h do. */
typedef guint (*WpPicker)(GRand *random, const double *weights, guint count);

/* Goes from the start to unvisited nodes, and back when there is none, until the goal. With wp_pick_heaviest
 * this is hill-climbing. `path`, unless NULL, has room for a link a node, and gets the final path's. */
WpWalk wp_maze_walk(const WpMaze *maze, const double *weights, WpPicker choose, GRand *random, guint *path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpMaze, wp_maze_free)

/* clang-format off */
#define WP_MAZE_PARAMETERS(mazes_offset, size_offset) \
    {"mazes", (mazes_offset), WP_WHOLE(1, 100000), "100", "Mazes"}, \
    {"nodes", (size_offset) + offsetof(WpMazeSize, nodes), WP_WHOLE(2, 100000), "100", "Nodes in a maze"}, \
    {"edges", (size_offset) + offsetof(WpMazeSize, edges), WP_WHOLE(1, 1000000), NULL, \
     "Two-way edges in a maze; by default 1.5 for each node"}
/* clang-format on */

/* Fills in the usual number of edges, or refuses one that the nodes cannot have. */
gboolean wp_settle_maze_size(WpMazeSize *size, GError **error);
