/* store/text/postings.h: the text index on PostgreSQL, whose own text search keeps too few places of
 * a word. For store/text/scan.c alone. */
#pragma once
#include "store/text/sought.h"

void wp_postings_find(WpStore *store, const WpSought *sought, WpTakeRow *take, void *data);

/* Counts the pages found, by rising id, up to `most`. *last is the last one that was counted. */
guint wp_postings_count(WpStore *store, const WpSought *sought, guint most, gint64 *last);
