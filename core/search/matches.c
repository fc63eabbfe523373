#include "core/search/matches.h"

#include <math.h>
#include <string.h>

#include "core/words.h"

#define SHORTEST_PREFIX 3

static WpTermSet words_of(const WpTerms *terms) {
    return ((WpTermSet)1 << terms->word_count) - 1;
}

#define VARIANT_WEIGHT 0.6F
#define PREFIX_WEIGHT 0.2F
#define OPEN_PREFIX_WEIGHT 0.6F
/* A word may come twice, as in 3.8.8; more would only crowd out the others. */
#define MOST_REPEATS 2
/* A page is passed over if its words, all common ones, make up less than this of the query's rarity. */
#define NEEDED_RARITY 0.55F
/* On a large site the sieve is made finer, so that about this many pages pass. */
#define MANY_PAGES 5000
#define ENOUGH_PAGES 10
#define FEWEST_COMMON_PAGES 3

static void add_form(WpTerms *terms, guint term, const char *text, gboolean is_prefix, float weight) {
    WpForm form = {term, text, is_prefix, weight};
    g_array_append_val(terms->forms, form);
}

static void add_term(WpTerms *terms, WpTermKind kind, const char *text, gsize first_byte, gsize end_byte) {
    guint repeats = 0;
    for (guint i = 0; i < terms->count; i++)
        repeats += g_str_equal(terms->items[i].text, text);
    if (repeats >= MOST_REPEATS || terms->count == (kind <= WP_TERM_PAIR ? WP_QUERY_WORDS : WP_MOST_TERMS))
        return;
    text = g_string_chunk_insert(terms->text, text);
    add_form(terms, terms->count, text, FALSE, 1);
    terms->items[terms->count++] =
        (WpTerm){.kind = kind, .text = text, .first_byte = first_byte, .end_byte = end_byte};
    terms->word_count += kind <= WP_TERM_PAIR;
}

/* The words from `first` to `last` as one term. */
static void add_run(WpTerms *terms, WpTermKind kind, const WpWords *first, const WpWords *last) {
    g_autoptr(GString) text = g_string_new(first->word);
    for (const WpWords *word = first + 1; word <= last; word++)
        g_string_append(g_string_append_c(text, kind == WP_TERM_NAME ? '_' : ' '), word->word);
    if (kind != WP_TERM_NAME || text->len <= WP_WORD_MAX_BYTES)
        add_term(terms, kind, text->str, first->first_byte, last->end_byte);
}

static void add_words(WpTerms *terms, const WpWords *words, guint count) {
    for (const WpWords *word = words; word < words + count; word++) {
        gboolean is_followed = word + 1 < words + count && word[1].is_joined;
        if (word->is_unspaced && is_followed)
            add_run(terms, WP_TERM_PAIR, word, word + 1);
        else if (!word->is_unspaced || !word->is_joined)
            add_run(terms, WP_TERM_WORD, word, word);
    }
}

static void add_names(WpTerms *terms, const WpWords *words, guint count) {
    for (guint first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && words[last + 1].is_joined && !words[last + 1].is_unspaced)
            last++;
        if (last > first)
            add_run(terms, WP_TERM_NAME, &words[first], &words[last]);
    }
}

static guint quotes_between(const char *start, const char *end) {
    guint quotes = 0;
    for (const char *at = start; at < end; at = g_utf8_next_char(at))
        quotes += g_utf8_strchr("\"“”„«»「」", -1, g_utf8_get_char(at)) != NULL;
    return quotes;
}

static void add_quotations(WpTerms *terms, const char *query, const WpWords *words, guint count) {
    const WpWords *opening = NULL;
    for (guint i = 0; i <= count; i++) {
        const char *gap_end = query + (i < count ? words[i].first_byte : strlen(query));
        guint quotes = quotes_between(query + (i > 0 ? words[i - 1].end_byte : 0), gap_end);
        if (opening && quotes > 0) {
            if (&words[i - 1] > opening)
                add_run(terms, WP_TERM_QUOTED, opening,
                        opening + MIN(&words[i - 1] - opening, WP_QUERY_WORDS - 1));
            for (guint word = 0; &words[i - 1] == opening && word < terms->word_count; word++)
                terms->items[word].is_exact |= terms->items[word].first_byte == opening->first_byte;
            opening = NULL;
            quotes--;
        }
        if (quotes % 2 == 1 && i < count)
            opening = &words[i];
    }
}

WpTerms *wp_terms_parse(const char *query, gboolean is_typing) {
    WpTerms *terms = g_new0(WpTerms, 1);
    terms->forms = g_array_new(FALSE, FALSE, sizeof(WpForm));
    terms->text = g_string_chunk_new(512);
    gsize length = strlen(query);
    g_autoptr(GArray) cut = g_array_new(FALSE, FALSE, sizeof(WpWords));
    WpWords scan;
    for (wp_words_begin(&scan, query, length); wp_words_next(&scan);)
        g_array_append_val(cut, scan);
    if (cut->len == 0)
        return terms;
    const WpWords *words = &g_array_index(cut, WpWords, 0);
    add_words(terms, words, cut->len);
    add_quotations(terms, query, words, cut->len);
    add_names(terms, words, cut->len);
    for (WpTerm *term = terms->items; term < terms->items + terms->count; term++)
        term->is_open = query[term->end_byte] == '*' || (is_typing && term->end_byte == length);

    g_autoptr(GString) digest = g_string_new("");
    wp_words_append_digest(query, length, digest);
    if (digest->len > 0)
        add_term(terms, WP_TERM_WHOLE, g_strchomp(digest->str), 0, length);
    return terms;
}

void wp_terms_free(WpTerms *terms) {
    g_array_unref(terms->forms);
    g_string_chunk_free(terms->text);
    g_free(terms);
}

void wp_terms_add_variant(WpTerms *terms, guint term, const char *word) {
    add_form(terms, term, g_string_chunk_insert(terms->text, word), FALSE, VARIANT_WEIGHT);
}

gboolean wp_terms_add_prefix(WpTerms *terms, guint term) {
    const WpTerm *item = &terms->items[term];
    if ((item->kind != WP_TERM_WORD && item->kind != WP_TERM_NAME) ||
        g_utf8_strlen(item->text, -1) < SHORTEST_PREFIX)
        return FALSE;
    add_form(terms, term, item->text, TRUE, item->is_open ? OPEN_PREFIX_WEIGHT : PREFIX_WEIGHT);
    return TRUE;
}

float wp_term_rarity(const WpTerm *term, guint pages) {
    return term->pages ? logf(((float)pages + 1) / ((float)term->pages + 0.5F)) : 0;
}

gboolean wp_terms_say_enough(const WpTerms *terms, guint pages) {
    guint missing = 0;
    guint telling = 0;
    guint pairs = 0;
    guint missing_pairs = 0;
    for (const WpTerm *term = terms->items; term < terms->items + terms->word_count; term++) {
        missing += term->pages == 0 && term->kind == WP_TERM_WORD;
        telling += term->pages > 0 && term->pages <= MAX(pages / 2, FEWEST_COMMON_PAGES - 1);
        pairs += term->kind == WP_TERM_PAIR;
        missing_pairs += term->pages == 0 && term->kind == WP_TERM_PAIR;
    }
    /* A pair across two words is often missing, but that is one in two at most. */
    return (missing == 0 || telling > 0) && missing_pairs <= (pairs + 1) / 2;
}

/* -1 if all the words that any page has are among `taken`. */
static int rarest_word(const WpTerms *terms, WpTermSet taken) {
    int rarest = -1;
    for (int i = 0; i < (int)terms->word_count; i++)
        if (!(taken >> i & 1) && terms->items[i].pages > 0 &&
            (rarest < 0 || terms->items[i].pages < terms->items[rarest].pages))
            rarest = i;
    return rarest;
}

WpSieve wp_sieve_for(const WpTerms *terms, guint pages) {
    WpSieve sieve = {.any = ~words_of(terms)};
    float total = 0;
    double passing = 0;
    for (guint i = 0; i < terms->count; i++) {
        total += i < terms->word_count ? wp_term_rarity(&terms->items[i], pages) : 0;
        passing += i < terms->word_count ? 0 : terms->items[i].pages;
    }
    float left = total;
    for (int word; left >= NEEDED_RARITY * total && (word = rarest_word(terms, sieve.any)) >= 0;) {
        if (passing >= ENOUGH_PAGES && passing + terms->items[word].pages > MANY_PAGES)
            break;
        sieve.any |= 1U << word;
        passing += terms->items[word].pages;
        left -= wp_term_rarity(&terms->items[word], pages);
    }
    for (int word; passing > MANY_PAGES && (word = rarest_word(terms, sieve.any | sieve.all)) >= 0;) {
        sieve.all |= 1U << word;
        passing *= (double)terms->items[word].pages / pages;
    }
    return sieve;
}

#define SPOTS_TRIED 12
#define BODY_REACH 12
#define HEADING_REACH 4

WpVisiblePages wp_visible_pages(const WpMap *map, const WpAudience *audience) {
    WpVisiblePages visible = {.is_visible = g_new0(guint8, map->pages->len + 1), .length = map->pages->len};
    for (WpPageId id = 1; id < visible.length; id++) {
        visible.is_visible[id] = (guint8)wp_may_show_id(map, id, audience);
        visible.pages += visible.is_visible[id];
    }
    return visible;
}

WpMatches *wp_matches_new(const WpTerms *terms, const WpVisiblePages *visible) {
    WpMatches *matches = g_new0(WpMatches, 1);
    matches->terms = terms;
    matches->visible = visible;
    matches->items = g_array_new(FALSE, TRUE, (guint)(sizeof(WpMatch) + terms->count * sizeof(WpCounts)));
    matches->numbers = g_new0(guint32, visible->length + 1);
    matches->terms_at = g_array_new(FALSE, TRUE, sizeof(WpTermSet));
    return matches;
}

void wp_matches_free(WpMatches *matches) {
    g_array_unref(matches->items);
    g_array_unref(matches->terms_at);
    g_free(matches->numbers);
    g_free(matches);
}

WpMatch *wp_matches_at(const WpMatches *matches, guint index) {
    return (void *)(matches->items->data + (gsize)index * g_array_get_element_size(matches->items));
}

WpMatch *wp_matches_find(const WpMatches *matches, WpPageId page) {
    return page < matches->visible->length && matches->numbers[page]
               ? wp_matches_at(matches, matches->numbers[page] - 1)
               : NULL;
}

/* The pointer lasts until the next page is added. */
static WpMatch *ensure(WpMatches *matches, WpPageId page) {
    if (!matches->numbers[page]) {
        matches->numbers[page] = g_array_set_size(matches->items, matches->items->len + 1)->len;
        wp_matches_find(matches, page)->page = page;
    }
    return wp_matches_find(matches, page);
}

static WpTermSet *terms_at(const WpMatches *matches, guint32 place) {
    return &g_array_index(matches->terms_at, WpTermSet, place);
}

static const WpForm *form_of(const WpMatches *matches, const WpHit *hit) {
    return &g_array_index(matches->terms->forms, WpForm, hit->form);
}

/* A prefix finds the word itself again, which must not count twice. */
static void lay_out(WpMatches *matches, WpMatch *match, WpField field, const WpHits *hits) {
    for (const WpHit *hit = hits->items, *end = hit + hits->count; hit < end; hit++) {
        const WpForm *form = form_of(matches, hit);
        if (hit->place + WP_MOST_TERMS >= matches->terms_at->len)
            g_array_set_size(matches->terms_at, 2 * (hit->place + WP_MOST_TERMS));
        WpTermSet *there = terms_at(matches, hit->place);
        if (!(*there >> form->term & 1))
            match->counts[form->term].in_field[field] += form->weight;
        *there |= 1U << form->term;
        match->held |= 1U << form->term;
    }
}

static guint8 words_around(const WpMatches *matches, guint32 place, guint reach) {
    WpTermSet near = 0;
    for (guint32 at = place > reach ? place - reach : 0; at <= place + reach; at++)
        near |= *terms_at(matches, at);
    return (guint8)__builtin_popcount(near & words_of(matches->terms));
}

/* The word that the field has least of marks the spots worth trying. */
static guint telling_word(const WpMatches *matches, const WpMatch *match, WpField field) {
    guint telling = 0;
    for (guint term = 1; term < matches->terms->word_count; term++) {
        float hits = match->counts[term].in_field[field];
        float fewest = match->counts[telling].in_field[field];
        telling = hits > 0 && (fewest == 0 || hits < fewest) ? term : telling;
    }
    return telling;
}

static WpSpot find_spot(const WpMatches *matches, const WpMatch *match, WpField field, const WpHits *hits) {
    guint telling = telling_word(matches, match, field);
    WpSpot best = {0};
    guint tried = 0;
    for (const WpHit *hit = hits->items, *end = hit + hits->count;
         hit < end && tried < SPOTS_TRIED && best.words < matches->terms->word_count; hit++) {
        if (form_of(matches, hit)->term != telling)
            continue;
        guint8 words = words_around(matches, hit->place, field == WP_FIELD_BODY ? BODY_REACH : HEADING_REACH);
        best = words > best.words ? (WpSpot){hit->place, words} : best;
        tried++;
    }
    return best;
}

/* Clears the layout as it goes. Returns where the first whole phrase begins. */
static guint32 find_phrases(WpMatches *matches, WpMatch *match, WpField field, const WpHits *hits) {
    guint word_count = matches->terms->word_count;
    guint32 first = G_MAXUINT32;
    const WpHit *start = hits->items;
    for (const WpHit *hit = start; word_count > 1 && hit < start + hits->count; hit++) {
        const WpForm *form = form_of(matches, hit);
        WpTermSet *there = terms_at(matches, hit->place);
        match->paired[field] |= there[0] & there[1] >> 1 & words_of(matches->terms) >> 1;
        guint length = 0;
        while (form->term == 0 && length < word_count && there[length] >> length & 1)
            length++;
        if (length == word_count) {
            match->phrases[field] += match->phrases[field] < G_MAXUINT16;
            first = MIN(first, hit->place);
            there[0] &= ~1U;
        }
    }
    for (const WpHit *hit = start; hit < start + hits->count; hit++)
        *terms_at(matches, hit->place) = 0;
    return first;
}

void wp_matches_add_page(WpMatches *matches, WpPageId page, const WpHits hits[WP_FIELD_COUNT]) {
    WpMatch *match = ensure(matches, page);
    for (WpField field = 0; field < WP_FIELD_COUNT; field++) {
        if (hits[field].count == 0)
            continue;
        lay_out(matches, match, field, &hits[field]);
        WpSpot *spot = field == WP_FIELD_BODY       ? &match->in_body
                       : field == WP_FIELD_HEADINGS ? &match->in_headings
                                                    : NULL;
        if (spot)
            *spot = find_spot(matches, match, field, &hits[field]);
        guint32 phrase = find_phrases(matches, match, field, &hits[field]);
        if (spot && match->phrases[field])
            *spot = (WpSpot){phrase, (guint8)matches->terms->word_count};
    }
}

void wp_matches_add_link(WpMatches *matches, WpPageId to, const float weights[WP_MOST_TERMS]) {
    if (to >= matches->visible->length)
        return;
    WpMatch *match = ensure(matches, to);
    WpTermSet held = 0;
    for (guint term = 0; term < matches->terms->count; term++) {
        match->counts[term].in_links += weights[term];
        held |= (WpTermSet)(weights[term] > 0) << term;
    }
    WpTermSet words = words_of(matches->terms);
    match->linked |= held;
    match->full_links += (held & words) == words;
}

void wp_matches_follow_redirects(WpMatches *matches, const WpMap *map) {
    for (guint i = 0, count = matches->items->len; i < count; i++) {
        WpPageId id = wp_matches_at(matches, i)->page;
        const WpPage *page = wp_is_visible(matches->visible, id) ? NULL : wp_map_page(map, id);
        /* Where an address leads is itself a secret, unless a stranger can try it. */
        const WpPage *to = page && wp_page_is_open_to_strangers(page) ? wp_map_destination(map, id) : NULL;
        if (!to || !wp_is_visible(matches->visible, to->facts.id))
            continue;
        WpMatch *heir = ensure(matches, to->facts.id);
        const WpMatch *match = wp_matches_at(matches, i);
        heir->linked |= match->linked;
        heir->full_links += match->full_links;
        for (guint term = 0; term < matches->terms->count; term++)
            heir->counts[term].in_links += match->counts[term].in_links;
    }
}
