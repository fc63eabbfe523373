/* ingest/import/readers/lists.h: gathers the job's links by page and its bookmarks by folder, and stores
 * them. */
#pragma once
#include "ingest/import/job.h"

gboolean wp_store_lists(WpImportJob *job, GError **error);
