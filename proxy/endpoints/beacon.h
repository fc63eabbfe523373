/* proxy/endpoints/beacon.h: what the panel's script reports: views that the proxy cannot see, reading
 * times, frames, and chosen search results. A beacon speaks only of pages that are known already. */
#pragma once
#include "proxy/loop/exchange.h"

void wp_beacon_begin(WpExchange *exchange);

/* The kind and value of the event that a beacon's parameters describe. */
G_GNUC_WARN_UNUSED_RESULT gboolean wp_beacon_read(const GPtrArray *params, WpEvent *event);
