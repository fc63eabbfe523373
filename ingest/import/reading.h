/* ingest/import/reading.h: the pages that a server's log proves to be open to outsiders. Few logs show
 * cookies, so only robots count: they send none. */
#pragma once
#include "ingest/import/job.h"
#include "ingest/import/log_formats.h"

/* Takes note of a line that has a User-Agent, for the address that it asks for. */
void wp_note_proof(WpImportJob *job, const WpLogLine *line, const char *address, gboolean is_robot);

/* Once the site is chosen. */
gboolean wp_store_proofs(WpImportJob *job, GError **error);

/* Finds the readers' views of pages among a log's lines. */

typedef enum {
    WP_AGENTS_IF_LOGGED,
    WP_AGENTS_REQUIRED,
    WP_AGENTS_IGNORED,
} WpAgentUse;

void wp_read_log(WpImportJob *job, WpSourceFile *file, WpInput *input, WpLogParser parse, WpAgentUse agents);

/* Reads a browser's HTML bookmark export. */

gboolean wp_looks_like_bookmarks(GStrv first_lines);

gboolean wp_read_bookmarks(WpImportJob *job, WpSourceFile *file, WpInput *input, GError **error);

/* Recognises a file's format, and reads it into the job. */

/* `name` may be NULL. */
gboolean wp_check_format_name(const char *name, GError **error);

/* Fails for a file that has lines, but none that can be read. */
gboolean wp_read_file(WpImportJob *job, guint index, GError **error);
