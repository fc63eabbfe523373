/* cli/simulate/maze.h: what the experiments in mazes share. */
#pragma once
#include "cli/simulate/experiment.h"
#include "core/experiments/mazes/maze.h"

/* clang-format off */
#define WP_MAZE_PARAMETERS(mazes_offset, size_offset) \
    {"mazes", (mazes_offset), WP_WHOLE(1, 100000), "100", "Mazes"}, \
    {"nodes", (size_offset) + offsetof(WpMazeSize, nodes), WP_WHOLE(2, 100000), "100", "Nodes in a maze"}, \
    {"edges", (size_offset) + offsetof(WpMazeSize, passages), WP_WHOLE(1, 1000000), NULL, \
     "Two-way edges in a maze; by default 1.5 for each node"}
/* clang-format on */

/* Fills in the usual number of passages, or refuses one that the nodes cannot have. */
gboolean wp_settle_maze_size(WpMazeSize *size, GError **error);
