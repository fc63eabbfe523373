/* admin/jobs.h: the owner's calls that take long. One runs at a time, on a thread and a map of its own,
 * and the last outcome of each is kept for an hour, or until a page is forgotten.
 * Threads: any. */
#pragma once
#include "admin/api/call.h"

typedef struct WpJobs WpJobs;

/* The proxy outlives it. */
WpJobs *wp_jobs_new(const WpProxy *proxy);
/* Stops the one that runs. */
void wp_jobs_free(WpJobs *jobs);

/* A usage error while any runs. */
gboolean wp_jobs_start(WpJobs *jobs, const WpApiRoute *job, const GPtrArray *params, const json_t *body,
                       GError **error);
/* Asks it to end, if it runs. */
void wp_jobs_stop(WpJobs *jobs, const WpApiRoute *job);

/* As docs/api.md describes. */
json_t *wp_jobs_state(WpJobs *jobs, const WpApiRoute *job);
