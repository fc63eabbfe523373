/* core/progress.h: long work tells of its progress, and another thread may end it early. A step that is
 * stopped returns soon, with a result that is fit only to be freed. */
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

static inline const WpStop *wp_watch_stop(const WpWatch *watch) {
    return watch ? watch->stop : NULL;
}

/* One part of long work, whose progress is a stretch of the whole's. */
typedef struct {
    const WpWatch *whole; /* may be NULL */
    guint first, end;     /* in percent */
    WpWatch watch;
} WpStage;

static inline void wp_stage_tell(guint64 done, guint64 total, void *data) {
    const WpStage *stage = data;
    wp_watch_tell(stage->whole, stage->first * total + (stage->end - stage->first) * done, 100 * total);
}

/* Goes on from where the last stage ended. Start from {.whole = watch}. */
static inline const WpWatch *wp_stage_until(WpStage *stage, guint percent) {
    *stage =
        (WpStage){stage->whole, stage->end, percent, {wp_stage_tell, stage, wp_watch_stop(stage->whole)}};
    wp_stage_tell(0, 1, stage);
    return &stage->watch;
}

static inline gboolean wp_stage_is_stopped(const WpStage *stage) {
    return wp_is_stopped(wp_watch_stop(stage->whole));
}
