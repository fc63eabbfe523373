/* ingest/import/readers/bookmarks.h: reads a browser's HTML bookmark export. */
#pragma once
#include "ingest/import/job.h"

gboolean wp_looks_like_bookmarks(GStrv first_lines);

gboolean wp_read_bookmarks(WpImportJob *job, WpSourceFile *file, WpInput *input, GError **error);
