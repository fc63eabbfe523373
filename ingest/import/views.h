/* ingest/import/views.h: puts the job's new views in order of time, and appends them to the store's log. */
#pragma once
#include "ingest/import/job.h"

/* `follower` may be NULL; else it learns from the views as they are stored, and the clicks are counted. */
gboolean wp_store_views(WpImportJob *job, const WpImportRun *run, WpFollower *follower, GError **error);
