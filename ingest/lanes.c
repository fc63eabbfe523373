#include "ingest/lanes.h"

#include "ingest/threads.h"

/* However full the other sites have made the queue, a site may have so many items in it, and one body unless
 * they all come to this much. */
#define RESERVED_FOR_A_SITE 64
#define BODY_BYTES_WITH_RESERVE (8 * WP_LANES_MOST_BODY_BYTES)
/* The taker may use one part in this many of a core, and save up for a burst. */
#define CPU_SHARE_DIVISOR 10
#define CPU_BURST G_TIME_SPAN_SECOND

typedef struct {
    GQueue items;
    guint bodies;
} Lane;

struct WpLanes {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Lane *all;
    GQueue turns; /* the lanes that hold something */
    guint length;
    gsize body_bytes;
    gint64 closed_at;
    gint64 cpu_used, paid_until; /* the taker's time at the last look, and when that will have been earned */
};

WpLanes *wp_lanes_new(guint count) {
    WpLanes *lanes = g_new0(WpLanes, 1);
    lanes->all = g_new0(Lane, count);
    pthread_mutex_init(&lanes->lock, NULL);
    wp_cond_init(&lanes->changed);
    return lanes;
}

void wp_lanes_free(WpLanes *lanes) {
    pthread_cond_destroy(&lanes->changed);
    pthread_mutex_destroy(&lanes->lock);
    g_free(lanes->all);
    g_free(lanes);
}

static gboolean has_room(const WpLanes *lanes, const Lane *lane, const WpLaneItem *item) {
    if (item->must_fit)
        return TRUE;
    gboolean has_reserve = lane->items.length < RESERVED_FOR_A_SITE;
    if (!item->body)
        return lanes->length < WP_LANES_MOST_WAITING || has_reserve;
    if (has_reserve && lane->bodies == 0 && lanes->body_bytes < BODY_BYTES_WITH_RESERVE)
        return TRUE;
    return lanes->length < WP_LANES_MOST_BODIES &&
           (lanes->body_bytes == 0 || lanes->body_bytes + item->body->len <= WP_LANES_MOST_BODY_BYTES);
}

gboolean wp_lanes_put(WpLanes *lanes, WpLaneItem *item) {
    Lane *lane = &lanes->all[item->lane];
    pthread_mutex_lock(&lanes->lock);
    gboolean fits = !lanes->closed_at && has_room(lanes, lane, item);
    if (fits) {
        if (lane->items.length == 0)
            g_queue_push_tail(&lanes->turns, lane);
        g_queue_push_tail(&lane->items, item);
        lane->bodies += item->body != NULL;
        lanes->length++;
        lanes->body_bytes += item->body ? item->body->len : 0;
        pthread_cond_signal(&lanes->changed);
    }
    pthread_mutex_unlock(&lanes->lock);
    return fits;
}

void *wp_lanes_take(WpLanes *lanes) {
    pthread_mutex_lock(&lanes->lock);
    while (!lanes->closed_at && lanes->length == 0)
        pthread_cond_wait(&lanes->changed, &lanes->lock);
    Lane *lane = g_queue_pop_head(&lanes->turns);
    WpLaneItem *item = lane ? g_queue_pop_head(&lane->items) : NULL;
    if (item) {
        if (lane->items.length > 0)
            g_queue_push_tail(&lanes->turns, lane);
        lane->bodies -= item->body != NULL;
        lanes->length--;
        lanes->body_bytes -= item->body ? item->body->len : 0;
    }
    pthread_mutex_unlock(&lanes->lock);
    return item;
}

void wp_lanes_close(WpLanes *lanes) {
    pthread_mutex_lock(&lanes->lock);
    lanes->closed_at = g_get_monotonic_time();
    pthread_cond_signal(&lanes->changed);
    pthread_mutex_unlock(&lanes->lock);
}

gint64 wp_lanes_closed_at(WpLanes *lanes) {
    pthread_mutex_lock(&lanes->lock);
    gint64 time = lanes->closed_at;
    pthread_mutex_unlock(&lanes->lock);
    return time;
}

void wp_lanes_pause(WpLanes *lanes, gint64 end) {
    struct timespec deadline = wp_deadline_at(end);
    pthread_mutex_lock(&lanes->lock);
    while (!lanes->closed_at && wp_wait_until(&lanes->changed, &lanes->lock, &deadline))
        continue;
    pthread_mutex_unlock(&lanes->lock);
}

void wp_lanes_keep_to_cpu_share(WpLanes *lanes) {
    gint64 used = wp_thread_cpu_time(), now = g_get_monotonic_time();
    lanes->paid_until = MAX(lanes->paid_until, now - CPU_BURST * CPU_SHARE_DIVISOR) +
                        (used - lanes->cpu_used) * CPU_SHARE_DIVISOR;
    lanes->cpu_used = used;
    if (lanes->paid_until > now)
        wp_lanes_pause(lanes, lanes->paid_until);
}
