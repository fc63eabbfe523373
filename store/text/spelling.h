/* store/text/spelling.h: what a mistyped query was meant to be, going by visible pages alone. For the files
 * in store/ alone, inside a transaction. */
#pragma once
#include "core/search/matches.h"
#include "store/sql.h"

/* The query, whose terms have been counted, with its unknown words corrected; NULL if there is nothing to
 * correct. */
char *wp_correct_query(WpStore *store, const char *query, const WpTerms *terms, const WpVisiblePages *sight);
