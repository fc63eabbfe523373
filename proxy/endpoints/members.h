/* proxy/endpoints/members.h: asks the site whether a reader is signed in, before an answer that may name
 * members' pages. Nothing is remembered of a reader, so signing out takes effect at once. */
#pragma once
#include "proxy/loop/exchange.h"

typedef void (*WpEndpoint)(WpExchange *exchange, GPtrArray *params);

/* Sets the exchange's `is_member`, then calls `endpoint`: at once if there is nothing to ask. */
void wp_members_check_then(WpExchange *exchange, GPtrArray *params, WpEndpoint endpoint);
