/* cli/progress.h: a progress bar on standard error, if that is a terminal; else nothing. */
#pragma once
#include <glib.h>

/* Start with {.label = "Importing"}. */
typedef struct {
    const char *label;
    gint64 drawn_at; /* monotonic microseconds; 0 while nothing is shown */
} WpProgress;

/* `progress` is a WpProgress, so that this serves as a callback. With `total` 0, `done` is shown as bytes. */
void wp_progress_show(guint64 done, guint64 total, void *progress);

/* Wipes the bar. It may be shown again. */
void wp_progress_clear(WpProgress *progress);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpProgress, wp_progress_clear)
