/* store/text/scan.h: asks the text index, inside a transaction. */
#pragma once
#include "core/search/matches.h"
#include "store/db/sql.h"

/* Sets the term's `pages`: exactly if they are few, and else from a sample. */
void wp_count_term(WpStore *store, WpTerms *terms, guint term, const WpVisiblePages *visible);

/* Every visible page that passes the terms' sieve, or that a visible page's links call by words that do. */
WpMatches *wp_scan_index(WpStore *store, const WpTerms *terms, const WpVisiblePages *visible);

/* How many visible pages hold all of the phrases (NULL-terminated), up to `most`. */
guint wp_count_pages(WpStore *store, const WpVisiblePages *visible, const char *const *texts, guint most);
