/* core/text/stems.h: Snowball's stemmers, by a page's language.
 * Threads: one at a time. */
#pragma once
#include <glib.h>

typedef struct sb_stemmer WpStemmer;

/* `language` is a code such as "de"; "" means English. NULL for one that Snowball lacks. */
WpStemmer *wp_stemmer_new(const char *language);
void wp_stemmer_free(WpStemmer *stemmer);

/* A lower-case word's stem, which lasts until the next call. Without a stemmer, the word itself. */
const char *wp_stem(WpStemmer *stemmer, const char *word);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpStemmer, wp_stemmer_free)
