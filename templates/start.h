/* templates/start.h: the start page of browse. As in render.h, values go in raw and the output is ASCII. */
#pragma once
#include "core/insight/overview.h"

typedef struct {
    const char *url, *title, *host;
} WpStepView;

typedef struct {
    WpStepView steps[WP_WORN_STEPS];
    guint length;
    guint days; /* on which it was walked */
} WpPathView;

typedef struct {
    const char *name;
    const char *url; /* where to begin there; NULL if nothing of it is stored */
    guint opened, searchable;
    gboolean is_left_alone;
} WpHostView;

typedef struct {
    const char *assets_version;
    const WpPathView *paths;
    guint path_count;
    const WpHostView *hosts; /* those left alone come last */
    guint host_count;
    const char *notice; /* what has just been done, or NULL */
    gboolean notice_is_error;
} WpStartView;

void wp_render_start(GString *out, const WpStartView *view);
