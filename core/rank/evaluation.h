/* core/rank/evaluation.h: how well a ranking method serves visits that it has not learned from. */
#pragma once
#include "core/progress.h"
#include "core/rank/suggest.h"

#define WP_Z_95 1.96

typedef struct {
    double value;
    double margin; /* half of the 95% interval, with visits as the independent units */
} WpEstimate;

/* Sums over visits, for the ratio of two of their counts. Start from {0}. */
typedef struct {
    double visits, hits, tries, hits_squared, tries_squared, products;
} WpRatio;

void wp_ratio_add(WpRatio *ratio, double hits, double tries);
WpEstimate wp_ratio_estimate(const WpRatio *ratio);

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

typedef struct {
    const WpMap *map;
    const WpRankSettings *settings;
    WpAudience audience;
    const GPtrArray *paths;
    const WpWatch *watch; /* may be NULL; once it stops, the other paths count for nothing */
} WpTrial;

/* What the lists along one path were worth. */
typedef struct {
    guint clicks, next_hits, shortcut_hits, clicks_saved;
} WpVisitOutcome;

/* A WpVisitOutcome for each path. */
GArray *wp_trial_run(const WpTrial *trial);
WpScores wp_outcomes_score(const GArray *outcomes);
/* By how much each measure rose. Both are of the same paths, which are compared one by one. */
WpScores wp_outcomes_gain(const GArray *before, const GArray *after);
