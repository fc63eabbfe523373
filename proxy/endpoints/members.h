/* proxy/endpoints/members.h: asks a site whether a reader is signed in, before a response that may name
 * members' pages. Nothing is remembered of a reader, so signing out takes effect at once. */
#pragma once
#include "proxy/context/context.h"

typedef void (*WpEndpoint)(WpExchange *exchange, GPtrArray *params);

/* Sets the reader's `is_member`, then calls `endpoint`: at once if there is nothing to ask. */
void wp_members_check_then(WpExchange *exchange, GPtrArray *params, WpEndpoint endpoint);

/* Tries members.check as a stranger and as the crawler, and waits: not for an event loop. With `may_be_down`
 * the proxy need not be running, so the origin may answer for a silent site. The error names the fault and
 * its cure. */
gboolean wp_members_check_test(const WpSite *site, gboolean may_be_down, GError **error);
