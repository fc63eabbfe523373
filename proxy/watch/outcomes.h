/* proxy/watch/outcomes.h: how the proxy last passed each page, for the owner who asks why it has no panel.
 * A fixed table of hashes: it holds no address, and a page may push out another.
 * Threads: any, without a lock. */
#pragma once
#include "proxy/page/purpose.h"

typedef struct WpOutcomes WpOutcomes;

typedef struct {
    WpSkip skip;
    guint status;
    gboolean forbids_script, forbids_style, forbids_form; /* by Content-Security-Policy */
    guint minutes_ago;                                    /* set by wp_outcomes_get */
} WpOutcome;

WpOutcomes *wp_outcomes_new(void);
void wp_outcomes_free(WpOutcomes *outcomes);

/* `origin` is NULL for a reverse proxy's own site. */
guint64 wp_outcomes_key(const WpOutcomes *outcomes, const char *origin, const char *path);

/* `now` is in monotonic milliseconds. */
void wp_outcomes_put(WpOutcomes *outcomes, guint64 key, const WpOutcome *outcome, gint64 now);
gboolean wp_outcomes_get(const WpOutcomes *outcomes, guint64 key, WpOutcome *outcome, gint64 now);
