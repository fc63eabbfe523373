/* core/study/stop.h: lets another thread end a study early. A step that sees it returns soon, with a result
 * that is fit only to be freed. */
#pragma once
#include <glib.h>
#include <stdatomic.h>

typedef atomic_bool WpStop;

/* NULL never stops. */
static inline gboolean wp_is_stopped(const WpStop *stop) {
    return stop && atomic_load_explicit(stop, memory_order_relaxed);
}
