#include "core/learn/newcomers.h"

#include <string.h>
#include <xxhash.h>

#define SLOTS 65536

struct WpNewcomers {
    gint64 day;
    guint admitted;
    guint32 seen[SLOTS];
};

WpNewcomers *wp_newcomers_new(void) {
    return g_new0(WpNewcomers, 1);
}

void wp_newcomers_free(WpNewcomers *newcomers) {
    g_free(newcomers);
}

gboolean wp_newcomers_admit(WpNewcomers *newcomers, const WpUrl *url, gint64 time) {
    if (wp_day_of(time) > newcomers->day) {
        newcomers->day = wp_day_of(time);
        newcomers->admitted = 0;
    }
    if (newcomers->admitted < WP_NEWCOMERS_A_DAY) {
        newcomers->admitted++;
        return TRUE;
    }
    guint64 digest =
        XXH3_64bits_withSeed(url->path, strlen(url->path), XXH3_64bits(url->origin, strlen(url->origin)));
    guint32 *slot = &newcomers->seen[digest % SLOTS];
    guint32 earlier = *slot;
    *slot = (guint32)(digest >> 32) | 1;
    return earlier == *slot;
}
