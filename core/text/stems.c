#include "core/text/stems.h"

#include <libstemmer.h>
#include <string.h>

WpStemmer *wp_stemmer_new(const char *language) {
    gboolean is_norwegian = g_str_equal(language, "nb") || g_str_equal(language, "nn");
    return sb_stemmer_new(is_norwegian ? "no" : *language ? language : "en", NULL);
}

void wp_stemmer_free(WpStemmer *stemmer) {
    sb_stemmer_delete(stemmer);
}

const char *wp_stem(WpStemmer *stemmer, const char *word) {
    const sb_symbol *stem =
        stemmer ? sb_stemmer_stem(stemmer, (const sb_symbol *)word, (int)strlen(word)) : NULL;
    return stem ? (const char *)stem : word;
}
