/* core/stop.h: lets another thread end long work early. A step that sees it returns soon, with a result that
 * is fit only to be freed. */
#pragma once
#include <glib.h>
#include <stdatomic.h>

typedef atomic_bool WpStop;

/* NULL never stops. */
static inline gboolean wp_is_stopped(const WpStop *stop) {
    return stop && atomic_load_explicit(stop, memory_order_relaxed);
}

/* Whoever waits for long work. Any field may be NULL. */
typedef struct {
    void (*on_progress)(guint64 done, guint64 total, void *data);
    void *data;
    const WpStop *stop;
} WpWatch;

/* Tells of progress, and says whether to go on. `watch` may be NULL. */
static inline gboolean wp_watch_tell(const WpWatch *watch, guint64 done, guint64 total) {
    if (watch && watch->on_progress)
        watch->on_progress(done, total, watch->data);
    return !watch || !wp_is_stopped(watch->stop);
}
