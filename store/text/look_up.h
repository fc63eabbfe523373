/* store/text/look_up.h: turns a query into the terms that the index has: with other endings, longer words,
 * and corrections. For the files in store/ alone, inside a transaction. */
#pragma once
#include "core/search/matches.h"
#include "core/search/results.h"
#include "core/words.h"
#include "store/sql.h"

typedef struct {
    WpStore *store;
    const WpVisiblePages *sight;
    WpStemmer *stemmer;
    gboolean is_typing, is_literal;
} WpLookUp;

/* Each term is counted. Sets the results' `corrected` and `missing`. */
WpTerms *wp_look_up(const WpLookUp *look_up, const char *query, WpResults *results);
