/* proxy/loop/shift.h: all that one loop holds under one set of settings. A reload begins a new shift, and the
 * old one lasts until its requests and tunnels have ended.
 * Threads: the loop's own. */
#pragma once
#include "proxy/loop/upstream.h"

typedef struct WpPanels WpPanels;

typedef struct {
    const WpProxy *proxy;
    WpUpstream *upstream;
    WpPanels *panels;
    gint64 check_is_sound_until; /* members.check was seen to refuse a stranger */
    guint exchanges;
    _Atomic guint *count;
} WpShift;

/* It is counted in proxy->shifts until it is freed. */
WpShift *wp_shift_new(WpProxy *proxy, WpPoller *events);
void wp_shift_free(WpShift *shift);

gboolean wp_shift_is_idle(const WpShift *shift);
