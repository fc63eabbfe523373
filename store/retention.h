/* store/retention.h: the time as far as retention may trust it. For the files in store/ alone.
 *
 * A clock that was set ahead looks just like a long pause. So a jump between two readings counts only once
 * the clock has gone on from there for a while; until then, only the time that has passed since does. */
#pragma once
#include "store/store.h"

/* Readings that lie further apart than this are a jump, and a time this far ahead is in the future. */
#define WP_CLOCK_SLACK_SECONDS 1200

typedef struct {
    gint64 now, trusted; /* Unix seconds, by the database's clock */
    gint64 jump;         /* seconds, if this reading is the first after one; else 0 */
} WpClock;

/* In a writing transaction. A jump counts after `probation_seconds`. */
WpClock wp_clock_read(WpStore *store, guint probation_seconds);

/* Retention, and mending what a wrong clock has left. It works while a server has the store
 * open. */

/* A server calls wp_store_expire this often, so that store/retention.h sees no jump. */
#define WP_EXPIRY_INTERVAL_SECONDS 600

/* Deletes the searches, missing addresses and import keys that were stored more than this long ago, and some
 * of such events that the checkpoint covers; with 0, nothing. *has_more says whether to call again. */
gboolean wp_store_expire(WpStore *store, guint retention_seconds, gboolean *has_more, GError **error);
