/* ingest/import/known_lines.h: tells which of a file's lines earlier imports have read, and remembers the
 * rest. */
#pragma once
#include "ingest/import/job.h"

/* Lines, by their places in the job's file of hashes, whose views up to a time are in the store already. */
typedef struct {
    guint64 first, end;
    gint64 through;
} WpKnownLines;

/* An array of WpKnownLines, in order, for all files; a file knows the lines of those before it. NULL on an
 * error. */
GArray *wp_recall_lines(WpImportJob *job, const WpImportRun *run, GError **error);
