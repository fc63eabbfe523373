/* ingest/lanes.h: the queue in front of each of the inspector's threads. Every site has a lane, and the lanes
 * take turns, so that one busy site holds up no other.
 * Threads: any puts; one takes. */
#pragma once
#include <glib.h>

#define WP_LANES_MOST_WAITING 4096
/* Items with a body stop earlier, which keeps room for the responses that withdraw a page. */
#define WP_LANES_MOST_BODIES 1024
#define WP_LANES_MOST_BODY_BYTES ((gsize)4 * 1024 * 1024)

/* An item begins with this. */
typedef struct {
    guint lane;
    const GByteArray *body; /* or NULL */
    gboolean must_fit;
} WpLaneItem;

typedef struct WpLanes WpLanes;

WpLanes *wp_lanes_new(guint count);
/* Once it is closed and empty. */
void wp_lanes_free(WpLanes *lanes);

/* FALSE if it has no room, or is closed. The item then stays the caller's. */
gboolean wp_lanes_put(WpLanes *lanes, WpLaneItem *item);
/* Waits for an item; NULL once it is closed and empty. */
void *wp_lanes_take(WpLanes *lanes);

void wp_lanes_close(WpLanes *lanes);
/* Monotonic; 0 while it is open. */
gint64 wp_lanes_closed_at(WpLanes *lanes);

/* For the taker: waits until that monotonic time, or until it is closed. */
void wp_lanes_pause(WpLanes *lanes, gint64 end);
/* Likewise, for as long as the taker has used more than its share of a core. */
void wp_lanes_keep_to_cpu_share(WpLanes *lanes);
