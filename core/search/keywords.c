#include "core/search/keywords.h"

#include <math.h>

#define SATURATION 1.2
#define LENGTH_PENALTY 0.75

typedef struct {
    double pages, mean_length;
    guint holding[WP_QUERY_WORDS];
    guint most_words;
} Corpus;

static gboolean holds(const WpMatch *match, guint word) {
    const guint16 *hits = match->hits[word];
    return hits[WP_FIELD_TITLE] || hits[WP_FIELD_HEADINGS] || hits[WP_FIELD_BODY];
}

static guint words_held(const WpMatch *match) {
    guint count = 0;
    for (guint word = 0; word < WP_QUERY_WORDS; word++)
        count += holds(match, word);
    return count;
}

static Corpus measure(const WpMap *map, const WpAudience *audience, const GPtrArray *shown) {
    Corpus corpus = {.pages = MAX(wp_pages_shown_to(map, audience), shown->len)};
    for (guint i = 0; i < shown->len; i++) {
        const WpMatch *match = shown->pdata[i];
        corpus.mean_length += (double)MAX(match->length, 1) / shown->len;
        corpus.most_words = MAX(corpus.most_words, words_held(match));
        for (guint word = 0; word < WP_QUERY_WORDS; word++)
            corpus.holding[word] += holds(match, word);
    }
    return corpus;
}

static double saturate(double hits) {
    return hits * (SATURATION + 1) / (hits + SATURATION);
}

/* Each field saturates by itself, so that no number of mentions in the body outweighs the title. */
static double score(const Corpus *corpus, const WpMatch *match) {
    double length = 1 - LENGTH_PENALTY + LENGTH_PENALTY * match->length / corpus->mean_length;
    double sum = 0;
    for (guint word = 0; word < WP_QUERY_WORDS; word++) {
        if (!holds(match, word))
            continue;
        const guint16 *hits = match->hits[word];
        double rarity =
            log(1 + (corpus->pages - corpus->holding[word] + 0.5) / (corpus->holding[word] + 0.5));
        sum += rarity * (1.5 * saturate(hits[WP_FIELD_TITLE]) + 0.7 * saturate(hits[WP_FIELD_HEADINGS]) +
                         saturate(hits[WP_FIELD_BODY] / length));
    }
    return sum;
}

GArray *wp_keyword_scores(const WpMap *map, const WpAudience *audience, const GArray *matches) {
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    for (guint i = 0; i < matches->len; i++) {
        WpMatch *match = &g_array_index(matches, WpMatch, i);
        if (wp_may_show(wp_map_page(map, match->page), audience))
            g_ptr_array_add(shown, match);
    }
    Corpus corpus = measure(map, audience, shown);
    GArray *scores = g_array_new(FALSE, FALSE, sizeof(WpFound));
    for (guint i = 0; i < shown->len; i++) {
        const WpMatch *match = shown->pdata[i];
        if (words_held(match) < corpus.most_words)
            continue;
        WpFound scored = {.page = wp_map_page(map, match->page), .score = score(&corpus, match)};
        g_array_append_val(scores, scored);
    }
    g_array_sort(scores, wp_found_best_first);
    return scores;
}
