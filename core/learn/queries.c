#include "core/learn/queries.h"

#include <sodium.h>
#include <string.h>

#include "core/text/words.h"

static int by_text(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* A run of unspaced characters stays whole: in another order they are another word. */
static char **folded_words(const char *query) {
    g_autoptr(GString) folded = g_string_new("");
    WpWords words;
    for (wp_words_begin(&words, query, strlen(query)); wp_words_next(&words);) {
        if (folded->len && !(words.is_unspaced && words.is_joined))
            g_string_append_c(folded, ' ');
        g_string_append_len(folded, words.word, (gssize)words.length);
    }
    return g_strsplit(folded->str, " ", -1);
}

guint64 wp_query_digest(const char *query) {
    g_auto(GStrv) words = folded_words(query);
    guint count = g_strv_length(words);
    if (count == 0)
        return 0;
    qsort(words, count, sizeof *words, by_text);
    guint64 digest[crypto_generichash_BYTES_MIN / sizeof(guint64)];
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof digest);
    for (guint i = 0; i < count; i++)
        if (i == 0 || !g_str_equal(words[i], words[i - 1]))
            crypto_generichash_update(&state, (const guint8 *)words[i], strlen(words[i]) + 1);
    crypto_generichash_final(&state, (guint8 *)digest, sizeof digest);
    return GUINT64_FROM_LE(digest[0]) | 1;
}

char *wp_query_as_kept(const char *query) {
    GString *kept = g_string_new("");
    guint characters = 0;
    for (const char *at = query; *at && characters < WP_KEPT_QUERY_CHARACTERS; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        gboolean is_gap = g_unichar_isspace(character) || g_unichar_iscntrl(character);
        if (is_gap && (kept->len == 0 || kept->str[kept->len - 1] == ' '))
            continue;
        g_string_append_unichar(kept, is_gap ? ' ' : g_unichar_tolower(character));
        characters++;
    }
    return g_strchomp(g_string_free(kept, FALSE));
}
