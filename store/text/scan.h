/* store/text/scan.h: asks the text index. For the files in store/ alone, inside a transaction. */
#pragma once
#include "core/search/matches.h"
#include "store/db/sql.h"
#include "store/text/postings.h"

/* The text index on SQLite. For store/text/scan.c alone. */

void wp_fts5_find(WpStore *store, const WpSought *sought, WpTakeRow *take, void *data);

/* Counts the pages found, by rising id, up to `most`. *last is the last one that was counted. */
guint wp_fts5_count(WpStore *store, const WpSought *sought, guint most, gint64 *last);

/* Sets the term's `pages`: exactly if they are few, and else from a sample. */
void wp_count_term(WpStore *store, WpTerms *terms, guint term, const WpVisiblePages *sight);

/* Every visible page that passes the terms' sieve, or that a visible page's links call by words that do. */
WpMatches *wp_scan_index(WpStore *store, const WpTerms *terms, const WpVisiblePages *sight);

/* How many visible pages hold all of the phrases (NULL-terminated), up to `most`. */
guint wp_count_pages(WpStore *store, const WpVisiblePages *sight, const char *const *texts, guint most);
