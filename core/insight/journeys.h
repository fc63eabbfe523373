/* core/insight/journeys.h: the visits of one site and period, each as the pages that it opened. */
#pragma once
#include "core/insight/traffic.h"

typedef struct {
    guint32 voter;
    GArray *pages; /* of WpPageId, as they are now, in the order of their first opening: at least one, none
                      twice */
} WpJourney;

/* Of WpJourney, by voter. */
GArray *wp_journeys_new(const WpTraffic *traffic);
