/* proxy/watch/access_line.h: one request as a line of Combined Log Format. */
#pragma once
#include "core/network.h"
#include "proxy/http/message.h"

/* One block of memory, for g_free. */
typedef struct {
    gsize size;
    WpAddress client;
    gint64 time;  /* Unix seconds */
    guint status; /* 0: the client left before an answer */
    guint64 bytes;
    const char *method, *target, *version, *referrer, *agent; /* as sent; "" if absent */
    char text[];
} WpAccess;

/* Copies what it needs of the request. The status and bytes are the caller's to fill in. */
WpAccess *wp_access_new(const WpRequest *request, const char *target, const WpAddress *client);

/* Withholds an address that is never stored, and the query of our own endpoints. */
void wp_access_append_line(const WpAccess *access, GString *out);
