/* proxy/context/access_log.h: the access log, in Combined Log Format. A thread of its own writes it, so that
 * no page waits for a disk.
 * Threads: wp_access_log_add and wp_access_log_dropped are for any.
 * Errors:  a line that does not fit the queue or cannot be written is dropped, and counted. */
#pragma once
#include "core/network.h"
#include "proxy/http/message.h"

/* One block of memory, for g_free. */
typedef struct {
    gsize size;
    WpAddress client;
    gint64 time;  /* Unix seconds */
    guint status; /* 0: the client left before a response */
    guint64 bytes;
    const char *method, *target, *version, *referrer, *agent; /* as sent; "" if absent */
    char text[];
} WpAccess;

/* Copies what it needs of the request. The status and bytes are the caller's to fill in. */
WpAccess *wp_access_new(const WpRequest *request, const char *target, const WpAddress *client);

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
