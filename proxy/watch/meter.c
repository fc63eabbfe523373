#include "proxy/watch/meter.h"

const gint64 wp_duration_bounds[WP_DURATION_BOUNDS] = {1000,   5000,   10000,   25000,   50000,
                                                       100000, 250000, 1000000, 2500000, 10000000};

void wp_meter_count_request(WpMeter *meter, guint status, gint64 microseconds) {
    wp_meter_add(meter, WP_METER_REQUESTS + MIN(status / 100, WP_STATUS_CLASSES - 1), 1);
    if (status == 101) /* a WebSocket's life says nothing of speed */
        return;
    guint bucket = 0;
    while (bucket < WP_DURATION_BOUNDS && microseconds > wp_duration_bounds[bucket])
        bucket++;
    wp_meter_add(meter, WP_METER_DURATIONS + bucket, 1);
    wp_meter_add(meter, WP_METER_MICROSECONDS, (guint64)microseconds);
}

WpTotals wp_meters_sum(const GPtrArray *meters) {
    WpTotals totals = {0};
    for (guint i = 0; i < meters->len; i++) {
        const WpMeter *meter = meters->pdata[i];
        for (guint measure = 0; measure < WP_METER_COUNT; measure++)
            totals.of[measure] += atomic_load_explicit(&meter->of[measure], memory_order_relaxed);
    }
    return totals;
}
