/* admin/health/problems.h: spots a wrong set-up. docs/admin.md says what raises each problem. */
#pragma once
#include <jansson.h>

#include "admin/health/vitals.h"

/* An array of {"kind", "severity", "title", "advice"}, the most basic first.
 * With members.check set, it waits for the site's answers. */
json_t *wp_problems_of(const WpProxy *proxy, const WpVitals *vitals);
