/* core/insight/findings.h: where a site fails its readers. */
#pragma once
#include "core/insight/traffic.h"

#define WP_MOST_ROUTES 3

typedef struct {
    WpPageId pages[WP_AHEAD_CLICKS + 1]; /* from first to last; just those two for a click in the panel */
    guint32 length, readers;
} WpRoute;

typedef struct {
    WpPageId from, to;
    guint32 saves; /* clicks, leaving out those that a link earlier in the list saves already */
    guint32 readers;
    WpRoute routes[WP_MOST_ROUTES]; /* the most taken */
    guint route_count;
} WpMissingLink;

/* The links that a site lacks, going by the detours that its readers make: as WpMissingLink, those that save
 * most first. Each is wanted by at least `min_visitors`. */
GArray *wp_find_missing_links(const WpTraffic *traffic, guint min_visitors, guint most);

/* Whether the one page links to the other. Where its links were never read, a click outside the panel shows
 * it. */
gboolean wp_traffic_has_link(const WpTraffic *traffic, WpPageId from, WpPageId to);

/* Each of the other lists is of WpFlaw, the worst first. */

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
