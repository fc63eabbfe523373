/* store/text/fts5.h: the text index on SQLite. For store/text/scan.c alone. */
#pragma once
#include "store/text/sought.h"

void wp_fts5_find(WpStore *store, const WpSought *sought, WpTakeRow *take, void *data);

/* Counts the pages found, by rising id, up to `most`. *last is the last one that was counted. */
guint wp_fts5_count(WpStore *store, const WpSought *sought, guint most, gint64 *last);
