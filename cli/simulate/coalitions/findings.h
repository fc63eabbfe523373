/* cli/simulate/coalitions/findings.h: the two arms compared. */
#pragma once
#include "cli/simulate/figures.h"
#include "core/experiments/coalitions/runs.h"

/* Their keys in the result. */
extern const char *const wp_society_arm_keys[WP_SOCIETY_ARMS];

/* Adds the tables, the film and the charts, and their numbers to `result`. */
void wp_describe_runs(WpFigures *figures, const WpSocietyRuns *runs, json_t *result);
