/* core/insight/comparison_verdict.h: whether the panel helps. docs/comparison.md has the method. */
#pragma once
#include "core/insight/comparison.h"

/* With fewer in either arm there is no interval. */
#define WP_FEWEST_VISITORS 30

typedef enum {
    WP_VERDICT_TOO_EARLY,
    WP_VERDICT_HELPS,
    WP_VERDICT_HARMS,
    WP_VERDICT_NO_DIFFERENCE,
    WP_VERDICT_UNCLEAR, /* something differs, but the measures cannot say whether that is good */
} WpVerdict;

typedef enum {
    WP_TREND_OPEN,
    WP_TREND_LOWER, /* with the panel */
    WP_TREND_HIGHER,
    WP_TREND_LEVEL, /* the whole interval is within the margin */
} WpTrend;

typedef struct {
    double means[WP_ARMS];
    double low, high; /* of the mean with the panel, less that without */
    double margin;    /* a smaller difference is none to speak of */
    WpTrend trend;
} WpEstimate;

typedef struct {
    WpVerdict verdict;
    gboolean has_intervals;
    WpEstimate estimates[WP_MEASURES];
} WpJudgement;

/* All the intervals, at every look, hold their true values together in about 19 comparisons of 20. */
WpJudgement wp_comparison_judge(const WpComparisonSums *sums);

/* How many times as many visitors would bring a verdict, if they did as these have; 0 if that is unknown. */
double wp_comparison_growth_needed(const WpComparisonSums *sums);
