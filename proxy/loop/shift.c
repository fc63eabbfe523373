#include "proxy/loop/shift.h"

#include "proxy/page/panels.h"

WpShift *wp_shift_new(WpProxy *proxy, WpPoller *events) {
    WpShift *shift = g_new0(WpShift, 1);
    shift->proxy = proxy;
    shift->upstream = wp_upstream_new(proxy, events);
    shift->panels = wp_panels_new();
    shift->count = &proxy->shifts;
    ++*shift->count;
    return shift;
}

void wp_shift_free(WpShift *shift) {
    wp_upstream_free(shift->upstream);
    wp_panels_free(shift->panels);
    --*shift->count;
    g_free(shift);
}

gboolean wp_shift_is_idle(const WpShift *shift) {
    return shift->exchanges == 0 && wp_upstream_is_idle(shift->upstream);
}
