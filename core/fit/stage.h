/* core/fit/stage.h: one part of long work, whose progress is a stretch of the whole's. */
#pragma once
#include "core/stop.h"

typedef struct {
    const WpWatch *whole; /* may be NULL */
    guint first, end;     /* in percent */
    WpWatch watch;
} WpStage;

/* Goes on from where the last stage ended. Start from {.whole = watch}. */
const WpWatch *wp_stage_until(WpStage *stage, guint percent);

gboolean wp_stage_is_stopped(const WpStage *stage);
