/* ingest/import/readers/logs.h: finds the readers' views of pages among a log's lines. */
#pragma once
#include "ingest/import/job.h"
#include "ingest/import/readers/log_line.h"

typedef enum {
    WP_AGENTS_IF_LOGGED,
    WP_AGENTS_REQUIRED,
    WP_AGENTS_IGNORED,
} WpAgentUse;

void wp_read_log(WpImportJob *job, WpSourceFile *file, WpInput *input, WpLogParser parse, WpAgentUse agents);
