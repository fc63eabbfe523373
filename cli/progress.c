#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#define REDRAW_MICROSECONDS 100000

void wp_progress_show(guint64 done, guint64 total, void *progress) {
    static const char full[] = "##############################";
    WpProgress *bar = progress;
    gint64 now = g_get_monotonic_time();
    if (now - bar->drawn_at < REDRAW_MICROSECONDS || !isatty(STDERR_FILENO))
        return;
    bar->drawn_at = now;
    if (total == 0) {
        g_autofree char *size = g_format_size(done);
        fprintf(stderr, "\r%s %s\033[K", bar->label, size);
        return;
    }
    double share = MIN(1, (double)done / (double)total);
    int width = sizeof full - 1;
    fprintf(stderr, "\r%s [%-*.*s] %3d%%\033[K", bar->label, width, (int)(share * width), full,
            (int)(share * 100));
}

void wp_progress_clear(WpProgress *progress) {
    if (progress->drawn_at)
        fputs("\r\033[K", stderr);
    progress->drawn_at = 0;
}
