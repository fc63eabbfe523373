#include "core/fit/stage.h"

static void tell_whole(guint64 done, guint64 total, void *data) {
    const WpStage *stage = data;
    wp_watch_tell(stage->whole, stage->first * total + (stage->end - stage->first) * done, 100 * total);
}

const WpWatch *wp_stage_until(WpStage *stage, guint percent) {
    stage->first = stage->end;
    stage->end = percent;
    stage->watch = (WpWatch){tell_whole, stage, stage->whole ? stage->whole->stop : NULL};
    tell_whole(0, 1, stage);
    return &stage->watch;
}

gboolean wp_stage_is_stopped(const WpStage *stage) {
    return stage->whole && wp_is_stopped(stage->whole->stop);
}
