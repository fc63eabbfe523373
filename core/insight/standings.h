/* core/insight/standings.h: how the links that leave one page have risen and fallen, by the three rules. */
#pragma once
#include "core/insight/overview.h"
#include "core/rank/leaders.h"

typedef struct {
    WpPageId page;
    guint8 *places; /* at the end of each stretch, from 1; 0 when it is not among the ten */
} WpStanding;

/* As WpStanding, every page that was ever among the ten. The period's clicks are counted from nothing,
 * plainly: without evaporation or reading time. */
GArray *wp_standings(const WpTraffic *traffic, const WpTimeline *timeline, WpPageId from,
                     const WpBonuses *bonuses);
