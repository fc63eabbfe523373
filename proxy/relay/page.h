/* proxy/relay/page.h: all that the relay does for a request that may be for a page: the panel goes on, the
 * learner hears of the view, and the inspector is offered a copy.
 * Ownership: the exchange and the response outlive it. */
#pragma once
#include "proxy/relay/headers.h"

typedef struct WpPageRelay WpPageRelay;

/* NULL if the request is for no page of the site. */
WpPageRelay *wp_page_relay_new(WpExchange *exchange);
void wp_page_relay_free(WpPageRelay *page);

void wp_page_relay_take_headers(WpPageRelay *page, const WpResponse *response);
void wp_page_relay_take_body(WpPageRelay *page, const guint8 *bytes, gsize length, GByteArray *out);
void wp_page_relay_finish(WpPageRelay *page, gboolean is_whole, GByteArray *out);

/* FALSE while the headers must wait for the body's first bytes. */
gboolean wp_page_relay_knows_change(const WpPageRelay *page, WpPageChange *change);
