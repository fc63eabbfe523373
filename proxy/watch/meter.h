/* proxy/watch/meter.h: what one event loop has done, in numbers.
 * Threads: its loop alone writes a meter, so counting needs no locked instruction; any thread may read. */
#pragma once
#include <stdatomic.h>

#include "proxy/page/purpose.h"

#define WP_STATUS_CLASSES 6
#define WP_DURATION_BOUNDS 10

typedef enum {
    WP_METER_REQUESTS, /* by the status's first digit; 0 if the client left before an answer */
    WP_METER_DURATIONS = WP_METER_REQUESTS + WP_STATUS_CLASSES,   /* by the first bound not passed, or none */
    WP_METER_PAGES = WP_METER_DURATIONS + WP_DURATION_BOUNDS + 1, /* by WpSkip; WP_SKIP_NONE got a panel */
    WP_METER_MICROSECONDS = WP_METER_PAGES + WP_SKIP_COUNT,
    WP_METER_BYTES_DOWN,
    WP_METER_BYTES_UP,
    WP_METER_ORIGIN_FAILURES,
    WP_METER_SEARCHES,
    WP_METER_CONNECTIONS, /* a level, not a count */
    WP_METER_COUNT,
} WpMeasure;

typedef struct {
    atomic_uint_fast64_t of[WP_METER_COUNT];
} WpMeter;

typedef struct {
    guint64 of[WP_METER_COUNT];
} WpTotals;

/* In microseconds. */
extern const gint64 wp_duration_bounds[WP_DURATION_BOUNDS];

static inline void wp_meter_set(WpMeter *meter, guint measure, guint64 value) {
    atomic_store_explicit(&meter->of[measure], value, memory_order_relaxed);
}

static inline void wp_meter_add(WpMeter *meter, guint measure, guint64 amount) {
    wp_meter_set(meter, measure, atomic_load_explicit(&meter->of[measure], memory_order_relaxed) + amount);
}

/* Status 0: there was no answer. */
void wp_meter_count_request(WpMeter *meter, guint status, gint64 microseconds);

/* `meters` holds WpMeter pointers. */
WpTotals wp_meters_sum(const GPtrArray *meters);
