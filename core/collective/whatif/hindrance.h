/* core/collective/whatif/hindrance.h: why pinning a link would add nothing for readers. */
#pragma once
#include "core/insight/traffic.h"

/* Where several hold, the first is given. */
typedef enum {
    WP_HINDRANCE_NONE,
    WP_HINDRANCE_WRITTEN,
    WP_HINDRANCE_BLOCKED,
    WP_HINDRANCE_PINNED,
    /* The rest may pass, by a crawl or a switch, and a link written into the page is not subject to them. */
    WP_HINDRANCE_HIDDEN_TARGET,
    WP_HINDRANCE_HIDDEN_SOURCE,
    WP_HINDRANCE_PANEL_OFF,
} WpHindrance;

/* The two pages are of one site. */
WpHindrance wp_hindrance_of(const WpTraffic *traffic, const WpPage *from, const WpPage *to,
                            gboolean is_single_user);

/* Whether those who open the page can be given pins there. */
gboolean wp_page_takes_pins(const WpPage *page, gboolean is_single_user);

static inline gboolean wp_hindrance_may_pass(WpHindrance hindrance) {
    return hindrance == WP_HINDRANCE_NONE || hindrance >= WP_HINDRANCE_HIDDEN_TARGET;
}
