/* core/insight/overview.h: summaries of a site's traffic: totals over time, each page's link history, and the
 * paths most worn. */
#pragma once
#include "core/insight/traffic.h"
#include "core/rank/ranking.h"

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

/* `stretches` has a zeroed place for each of the timeline's. */
WpTotals wp_sum_up(const WpTraffic *traffic, const WpTimeline *timeline, WpTotals *stretches);

/* How the links that leave one page have risen and fallen, by the three rules. */

typedef struct {
    WpPageId page;
    guint8 *places; /* at the end of each stretch, from 1; 0 when it is not among the ten */
} WpLinkHistory;

/* As WpLinkHistory, every page that was ever among the ten. The period's clicks are counted from nothing,
 * plainly: without evaporation or reading time. */
GArray *wp_link_histories(const WpTraffic *traffic, const WpTimeline *timeline, WpPageId from,
                          const WpBonuses *bonuses);

/* The paths most worn: the links that were clicked most, joined end to end. */

#define WP_WORN_STEPS 4

typedef struct {
    const WpPage *pages[WP_WORN_STEPS];
    guint length;
    guint32 votes; /* of its least clicked link */
} WpWornPath;

/* Fills at most `room` paths, the most worn first, and returns how many. No link is in two of them, and no
 * page twice in one. Among equals, those to newer pages come first. */
guint wp_worn_paths(const WpMap *map, const WpAudience *audience, WpWornPath *paths, guint room);
