/* cli/simulate/coalitions/maps_file.h: the user's own cognitive maps. docs/experiments.md has the format. */
#pragma once
#include "core/experiments/coalitions/minds.h"

#define WP_MOST_MAPS 200
#define WP_MOST_MAP_NODES 200

typedef struct {
    WpMinds *minds;                    /* over the union of all their nodes */
    GPtrArray *map_names, *node_names; /* as first written */
} WpNamedMaps;

/* "-" is standard input. An error names the line. */
WpNamedMaps *wp_read_maps(const char *file, GError **error);
void wp_named_maps_free(WpNamedMaps *maps);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpNamedMaps, wp_named_maps_free)
