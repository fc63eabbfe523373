/* proxy/watch/access_log.h: the access log, written by a thread of its own so that no page waits for a disk.
 * Threads: wp_access_log_add and wp_access_log_dropped are for any.
 * Errors:  a line that does not fit the queue or cannot be written is dropped, and counted. */
#pragma once
#include "proxy/watch/access_line.h"

typedef struct WpAccessLog WpAccessLog;

/* `path` outlives it; "-" is standard output. */
WpAccessLog *wp_access_log_open(const char *path, GError **error);
/* Writes out what is queued. */
void wp_access_log_close(WpAccessLog *log);

/* Takes `access`. */
void wp_access_log_add(WpAccessLog *log, WpAccess *access);

/* Later lines go to the file that has the path now. */
void wp_access_log_reopen(WpAccessLog *log);

guint64 wp_access_log_dropped(const WpAccessLog *log);
