/* core/insight/comparison.h: what visitors with the panel did, and what those without it did.
 * core/insight/comparison_verdict.h judges the sums. */
#pragma once
#include "core/insight/traffic.h"

/* A longer visit counts as this many pages, so that no one visitor decides the result. */
#define WP_LONGEST_PATH 20
#define WP_MOST_GOALS 20

/* The store holds the numbers of both. */
typedef enum {
    WP_ARM_SHOWN,
    WP_ARM_WITHHELD,
    WP_ARMS,
} WpArm;

/* Each is a mean over one visitor's visits. */
typedef enum {
    WP_MEASURE_PATH,    /* pages viewed */
    WP_MEASURE_BOUNCES, /* 1 for a visit with a bounce */
    WP_MEASURE_GOALS,   /* 1 for a visit that viewed a goal page */
    WP_MEASURES,
} WpMeasure;

typedef struct {
    double visitors;
    double total[WP_MEASURES], squares[WP_MEASURES];
} WpArmSums;

typedef struct {
    WpArmSums arms[WP_ARMS];
    gboolean has_goals;
} WpComparisonSums;

typedef struct {
    gint64 id;
    WpSiteId site;
    WpSplit split;
    gint64 after_event;            /* the log's last before it began */
    gint64 started_at, stopped_at; /* Unix milliseconds; `stopped_at` is 0 while it runs */
    GArray *goals;                 /* of WpSelector */
    WpComparisonSums sums;         /* the store has them once it has stopped */
} WpComparison;

WpComparison *wp_comparison_new(void);
void wp_comparison_free(WpComparison *comparison);

/* Whether a proxy was recording at that time. Imports skip such times, so no imported view has one. */
typedef gboolean (*WpWasLive)(const GArray *periods, gint64 time);

/* Over the views since it began that a proxy saw itself. */
WpComparisonSums wp_comparison_sum(const WpComparison *comparison, const WpMap *map, const WpHistory *history,
                                   WpWasLive was_live, const GArray *periods);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpComparison, wp_comparison_free)
