/* store/text/scan.h: asks the text index. Terms hold only folded words, so none is ever FTS5's syntax. For
 * the files in store/ alone, inside a transaction. */
#pragma once
#include "core/search/matches.h"
#include "store/sql.h"

/* Every visible page that holds a term, or that a visible page's links call by one. */
WpMatches *wp_scan_index(WpStore *store, const WpTerms *terms, const WpSight *sight);

/* How many visible pages hold all of the phrases (NULL-terminated), up to `most`. */
guint wp_count_pages(WpStore *store, const WpSight *sight, const char *const *phrases, guint most);
