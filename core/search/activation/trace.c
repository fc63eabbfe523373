#include "core/search/activation/trace.h"

static void clear_step(void *data) {
    WpTraceStep *step = data;
    g_array_unref(step->gifts);
    g_array_unref(step->levels);
}

WpTrace *wp_trace_new(void) {
    WpTrace *trace = g_new(WpTrace, 1);
    *trace = (WpTrace){.steps = g_array_new(FALSE, FALSE, sizeof(WpTraceStep)),
                       .gifts = g_array_new(FALSE, FALSE, sizeof(WpGift)),
                       .matches = g_array_new(FALSE, FALSE, sizeof(WpFound)),
                       .found = g_array_new(FALSE, FALSE, sizeof(WpFound))};
    g_array_set_clear_func(trace->steps, clear_step);
    return trace;
}

void wp_trace_free(WpTrace *trace) {
    g_array_unref(trace->steps);
    g_array_unref(trace->gifts);
    g_array_unref(trace->matches);
    g_array_unref(trace->found);
    g_free(trace);
}
