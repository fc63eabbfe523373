/* store/text/vocabulary.h: the words of all stored pages, hidden ones too: before one is shown or has any
 * effect, a visible page must be found that holds it. For the files in store/ alone, inside a transaction. */
#pragma once
#include "core/text/stems.h"
#include "store/sql.h"

/* The other words (char *) with this one's stem. */
GPtrArray *wp_vocabulary_variants(WpStore *store, WpStemmer *stemmer, const char *word);

/* The words (char *) that lie this many slips away. Of those further than one, only words that begin or end
 * as it does are found. */
GPtrArray *wp_vocabulary_near(WpStore *store, const char *word, guint distance);
