/* core/rank/evaluation.h: how well a ranking method serves visits that it has not learned from. */
#pragma once
#include "core/rank/suggest.h"

typedef struct {
    double value;
    double margin; /* half of the 95% interval, with visits as the independent units */
} WpEstimate;

typedef struct {
    WpEstimate next;     /* the share of steps whose next page is listed */
    WpEstimate shortcut; /* of steps with two or more clicks to go, the share that list a page that far on */
    WpEstimate
        clicks_saved; /* a visit, by a reader who always takes the furthest listed page of their path */
    double list_microseconds; /* at the 99th percentile, by the caller's clock */
} WpScores;

/* Each path is a GArray of WpPageId with at least one click. `clock` gives microseconds. */
WpScores wp_evaluate(const WpMap *map, const WpRankSettings *settings, const GPtrArray *paths,
                     gint64 (*clock)(void));
