/* store/text/vocabulary.h: the words of all stored pages, hidden ones too: before one is shown or has any
 * effect, a visible page must be found that holds it. For the files in store/ alone, inside a transaction. */
#pragma once
#include "core/search/matches.h"
#include "core/words.h"
#include "store/sql.h"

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
