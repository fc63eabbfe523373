/* admin/calls.h: the owner's API over HTTP.
 * Threads: any that may wait, and whose priority may be lowered for good. */
#pragma once
#include "proxy/http/reply.h"

#include "admin/analyst.h"
#include "admin/jobs.h"

typedef struct {
    guint status;
    WpReply *response;
} WpAdminReply;

typedef struct {
    const char *method, *name, *query;
    const GString *body;
} WpHttpCall;

WpAdminReply wp_calls_answer(WpAnalyst *analyst, WpJobs *jobs, const WpProxy *proxy, const WpHttpCall *call);

/* {"error": message} */
WpAdminReply wp_calls_failure(guint status, const char *message);
