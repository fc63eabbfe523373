/* proxy/endpoints/endpoints.h: the requests under _wornpath/, which the proxy answers itself. */
#pragma once
#include "proxy/context/context.h"

/* What follows the site's _wornpath/ in the target, or NULL if it is elsewhere. */
const char *wp_endpoint_in(const WpExchange *exchange);
void wp_endpoints_begin(WpExchange *exchange, const char *rest);

/* Refuses any other method than POST, or than GET and HEAD. */
gboolean wp_takes_method(WpExchange *exchange, gboolean takes_post);

/* The kind and value of the event that a beacon's parameters describe. */
G_GNUC_WARN_UNUSED_RESULT gboolean wp_beacon_read(const GPtrArray *params, WpEvent *event);
