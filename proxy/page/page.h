/* proxy/page/page.h: all that the relay does for a request that may be for a page: the panel goes on, the
 * learner hears of the view, and the page reader is offered a copy.
 * Ownership: the exchange and the response outlive it. */
#pragma once
#include "proxy/http/message.h"
#include "proxy/loop/exchange.h"

typedef struct WpPageRelay WpPageRelay;

/* How the answer differs from the origin's. */
typedef struct {
    gboolean has_panel;
    gint64 added_bytes; /* -1: known only at the end */
    gboolean varies;    /* another client would have got this body without a panel */
} WpPageChange;

/* NULL if the request is for no page of the site. */
WpPageRelay *wp_page_relay_new(WpExchange *exchange);
void wp_page_relay_free(WpPageRelay *page);

void wp_page_relay_take_head(WpPageRelay *page, const WpResponse *response);
void wp_page_relay_take_body(WpPageRelay *page, const guint8 *bytes, gsize length, GByteArray *out);
void wp_page_relay_finish(WpPageRelay *page, gboolean is_whole, GByteArray *out);

/* FALSE while the head must wait for the body's first bytes. */
gboolean wp_page_relay_knows_change(const WpPageRelay *page, WpPageChange *change);
