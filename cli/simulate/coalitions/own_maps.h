/* cli/simulate/coalitions/own_maps.h: what became of the user's own maps. Each function adds figures, and
 * gives the same as JSON. */
#pragma once
#include "cli/simulate/coalitions/maps_file.h"
#include "cli/simulate/figures.h"
#include "core/experiments/coalitions/runs.h"

/* Each map's outcome alone, with each of its actions, and averaged with each other map. */
json_t *wp_describe_maps(WpFigures *figures, const WpNamedMaps *maps);

/* In runs that were dealt these maps: the first run's coalitions, and how often each pair ended in one. */
json_t *wp_describe_coalitions(WpFigures *figures, const WpNamedMaps *maps, const WpSocietyRuns *runs,
                               WpSocietyArm arm);
