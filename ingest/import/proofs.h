/* ingest/import/proofs.h: the pages that a server's log proves to be open to outsiders. Few logs show
 * cookies, so only robots count: they send none. */
#pragma once
#include "ingest/import/job.h"
#include "ingest/import/readers/log_line.h"

/* Takes note of a line that has a User-Agent, for the address that it asks for. */
void wp_note_proof(WpImportJob *job, const WpLogLine *line, const char *address, gboolean is_robot);

/* Once the site is chosen. */
gboolean wp_store_proofs(WpImportJob *job, GError **error);
