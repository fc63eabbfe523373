/* store/text/search.h: the words of all stored pages, hidden ones too: before one is shown or has any
 * effect, a visible page must be found that holds it. For the files in store/ alone, inside a transaction. */
#pragma once
#include "core/search/matches.h"
#include "core/search/results.h"
#include "core/words.h"
#include "store/db/sql.h"

/* A word that begins with some text sorts before that text followed by this. */
#define WP_LAST_CHARACTER "\U0010FFFF"

/* The words (char *), other than the folded `word`, with the stem of `spelling`; if a visible page has the
 * word, also with a stem that it has in some page. */
GPtrArray *wp_vocabulary_variants(WpStore *store, WpStemmer *stemmer, const char *spelling, const char *word,
                                  const WpVisiblePages *sight);

/* With its accents. */
char *wp_vocabulary_spelling(WpStore *store, const char *word);

/* The words (char *) that lie this many slips away. Of those further than one, only words that begin or end
 * as it does are found. */
GPtrArray *wp_vocabulary_near(WpStore *store, const char *word, guint distance);

/* What a mistyped query was meant to be, going by visible pages alone. For the files
 * in store/ alone, inside a transaction. */

/* The query, whose terms have been counted, with its unknown words corrected; NULL if there is nothing to
 * correct. */
char *wp_correct_query(WpStore *store, const char *query, const WpTerms *terms, const WpVisiblePages *sight);

/* Turns a query into the terms that the index has: with other endings, longer words,
 * and corrections. For the files in store/ alone, inside a transaction. */

typedef struct {
    WpStore *store;
    const WpVisiblePages *sight;
    WpStemmer *stemmer;
    gboolean is_typing, is_literal;
} WpLookUp;

/* Each term is counted. Sets the results' `corrected` and `missing`. */
WpTerms *wp_look_up(const WpLookUp *look_up, const char *query, WpResults *results);

/* The part of a page to show as a result. For the files in store/ alone, inside a
 * transaction. */

/* Sets the result's snippet and section. `match` is NULL for a page without the words. */
void wp_add_passage(WpStore *store, const WpTerms *terms, const WpMatch *match, WpResult *result,
                    GStringChunk *memory);
