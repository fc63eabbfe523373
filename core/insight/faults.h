/* core/insight/faults.h: where a site fails its readers. Each list is of WpFlaw, the worst first. */
#pragma once
#include "core/insight/traffic.h"

typedef struct {
    WpPageId page;
    guint32 other; /* each list says what */
    guint32 count, out_of;
    double saves; /* clicks that a cure would save */
} WpFlaw;

/* Links from `page` to the page `other`, which `count` of `out_of` clicks bounced back from: clearly more
 * than is usual on the site. */
GArray *wp_find_misleading_links(const WpTraffic *traffic, guint min_visitors, guint most);
/* The page that most of those readers chose next; or 0. */
WpPageId wp_chosen_instead(const WpTraffic *traffic, WpPageId from, WpPageId to);

typedef enum {
    WP_DEAD_END_NO_LINKS,
    WP_DEAD_END_MENUS_ONLY,
    WP_DEAD_END_UNREAD, /* its links are unknown, but hardly anyone goes on */
} WpDeadEnd;

/* Pages where `count` of `out_of` views stopped. `other` is a WpDeadEnd. */
GArray *wp_find_dead_ends(const WpTraffic *traffic, guint most);

/* Pages that no other links to, with `count` views, most often from the page `other`. Only on sites whose
 * links are known. */
GArray *wp_find_orphans(const WpTraffic *traffic, guint most);

/* Links on `page` to the missing address numbered `other`, hit `count` times from `out_of` addresses. */
GArray *wp_find_broken_links(const WpTraffic *traffic, guint most);

/* Pages with `count` of `out_of` links in their main content unclicked, though readers left often enough to
 * try each a few times. */
GArray *wp_find_unused_links(const WpTraffic *traffic, guint most);
/* The page that this written link leads to, if it is such a link. */
const WpPage *wp_unused_target(const WpTraffic *traffic, const WpPage *page, guint link);
