/* core/insight/missing.h: the links that a site lacks, going by the detours that its readers make. */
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

/* As WpMissingLink, those that save most first. Each is wanted by at least `min_visitors`. */
GArray *wp_find_missing_links(const WpTraffic *traffic, guint min_visitors, guint most);

/* Whether the one page links to the other. Where its links were never read, a click outside the panel shows
 * it. */
gboolean wp_traffic_has_link(const WpTraffic *traffic, WpPageId from, WpPageId to);
