/* core/insight/overview.h: a period's totals, and the same by stretches of time. */
#pragma once
#include "core/insight/traffic.h"

typedef struct {
    guint32 visits, views, clicks, panel_clicks, bounces;
    guint32 clicks_saved; /* by the panel, at least: against the shortest way along written links */
} WpTotals;

/* Equal stretches that cover a period's views: hours, days or weeks. */
typedef struct {
    gint64 first, step; /* Unix milliseconds */
    guint count;
} WpTimeline;

WpTimeline wp_timeline_of(const WpTraffic *traffic);

static inline guint wp_timeline_place(const WpTimeline *timeline, gint64 time) {
    return (guint)((time - timeline->first) / timeline->step);
}

/* `stretches` has a zeroed place for each of the timeline's. */
WpTotals wp_sum_up(const WpTraffic *traffic, const WpTimeline *timeline, WpTotals *stretches);
