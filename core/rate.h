/* core/rate.h: a steady rate that allows a burst, kept in one number. */
#pragma once
#include <glib.h>

typedef struct {
    gint64 paid_until; /* microseconds: the later, the more has been taken of late */
} WpRate;

static inline gboolean wp_rate_take(WpRate *rate, gint64 now, gint64 interval, guint burst) {
    gint64 paid_until = MAX(rate->paid_until, now) + interval;
    if (paid_until - now > interval * burst)
        return FALSE;
    rate->paid_until = paid_until;
    return TRUE;
}
