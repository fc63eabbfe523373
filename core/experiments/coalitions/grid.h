/* core/experiments/coalitions/grid.h: the square on which agents stand. */
#pragma once
#include <glib.h>

typedef enum {
    WP_EDGES_WRAP, /* a torus */
    WP_EDGES_WALLS,
} WpEdges;

typedef struct {
    guint side;
    WpEdges edges;
} WpGrid;

typedef struct {
    double x, y;
} WpPoint;

/* The shortest way from one coordinate to another. */
static inline double wp_grid_offset(const WpGrid *grid, double from, double to) {
    double offset = to - from;
    double side = grid->edges == WP_EDGES_WRAP ? grid->side : 0;
    return 2 * offset > side ? offset - side : 2 * offset < -side ? offset + side : offset;
}

static inline double wp_squared_distance(const WpGrid *grid, WpPoint from, WpPoint to) {
    double across = wp_grid_offset(grid, from.x, to.x);
    double down = wp_grid_offset(grid, from.y, to.y);
    return across * across + down * down;
}

/* Brings back a spot that is less than a side beyond an edge. */
static inline WpPoint wp_grid_wrapped(const WpGrid *grid, WpPoint spot) {
    double side = grid->side;
    return (WpPoint){spot.x + side * ((spot.x < 0) - (spot.x >= side)),
                     spot.y + side * ((spot.y < 0) - (spot.y >= side))};
}
