/* core/insight/journeys.h: the visits of one site and period, each as the pages that it opened. */
#pragma once
#include "core/insight/traffic.h"

/* A GArray of WpPageId for each visit, in the order in which the visits began. A visit has its pages as they
 * are now, in the order in which it first opened them; so it has at least one, and none twice. */
GPtrArray *wp_journeys_new(const WpTraffic *traffic);
