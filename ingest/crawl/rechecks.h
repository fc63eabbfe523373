/* ingest/crawl/rechecks.h: the pages that wait to be read again. Each waits once, and rests between turns.
 * Threads: any. Times are monotonic microseconds. */
#pragma once
#include <glib.h>

#define WP_RECHECKS_MAX_WAITING 4096
#define WP_RECHECKS_REST (3 * G_TIME_SPAN_SECOND)

typedef struct WpRechecks WpRechecks;

WpRechecks *wp_rechecks_new(void);
void wp_rechecks_free(WpRechecks *rechecks);

/* FALSE: too many wait, and it is dropped. */
gboolean wp_rechecks_ask(WpRechecks *rechecks, const char *path);
/* The same, ahead of those that wait, and whatever their number. */
gboolean wp_rechecks_ask_first(WpRechecks *rechecks, const char *path);

/* The path that has waited longest and is not resting, for the caller to free; or NULL. */
char *wp_rechecks_take(WpRechecks *rechecks, gint64 now);

/* Starts the rest of a path that was just read. Asking for it meanwhile is deferred, not lost. */
void wp_rechecks_rest(WpRechecks *rechecks, const char *path, gint64 now);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpRechecks, wp_rechecks_free)
