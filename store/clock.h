/* store/clock.h: the time as far as retention may trust it. For the files in store/ alone.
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
