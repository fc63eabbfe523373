/* admin/analyst.h: answers the owner's calls from a map and a history of its own, so that no page and
 * no click waits for them. It keeps the two only while they are being asked for.
 * Threads: wp_analyst_answer is for any, and calls take turns. */
#pragma once
#include "admin/api/call.h"

typedef struct WpAnalyst WpAnalyst;

/* The proxy outlives it. */
WpAnalyst *wp_analyst_start(const WpProxy *proxy);
/* Calls that wait for their turn, and later ones, fail at once. */
void wp_analyst_refuse_calls(WpAnalyst *analyst);
/* Once no call is running. */
void wp_analyst_stop(WpAnalyst *analyst);

/* A call may follow soon, so load in the background what it will need. */
void wp_analyst_prepare(WpAnalyst *analyst);

/* As of now. `call` brings the params, the body and the watch. */
json_t *wp_analyst_answer(WpAnalyst *analyst, const WpApiRoute *route, WpApiCall call, GError **error);
