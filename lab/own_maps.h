/* lab/own_maps.h: the user's own cognitive maps, and what became of them. docs/research/experiments.md has
 * the format. Each wp_describe function adds figures, and gives the same as JSON. */
#pragma once
#include "lab/experiment.h"
#include "lab/society_runs.h"

#define WP_MOST_MAP_NODES 200

typedef struct {
    WpFcms *fcms;                      /* over the union of all their nodes */
    GPtrArray *map_names, *node_names; /* as first written */
} WpNamedMaps;

/* "-" is standard input. An error names the line. */
WpNamedMaps *wp_read_maps(const char *file, GError **error);
void wp_named_maps_free(WpNamedMaps *maps);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpNamedMaps, wp_named_maps_free)

/* Each map's outcome alone, with each of its actions, and averaged with each other map. */
json_t *wp_describe_maps(WpFigures *figures, const WpNamedMaps *maps);

/* In runs that were dealt these maps: the first run's coalitions, and how often each pair ended in one. */
json_t *wp_describe_coalitions(WpFigures *figures, const WpNamedMaps *maps, const WpSocietyRuns *runs,
                               WpSocietyArm arm);
