/* core/fit/paths.h: samples of visits. A path is a GArray of WpPageId with at least one click. */
#pragma once
#include "core/ids.h"

/* Evenly spaced paths with about so many clicks in all, or all of them if they have fewer. Very long ones are
 * cut short. */
GPtrArray *wp_paths_sample(const GPtrArray *paths, guint most_clicks);
