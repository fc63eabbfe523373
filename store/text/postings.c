/* The rarest word of each leading phrase names the rows worth trying, a batch at a time. The other words are
 * then read for those rows alone, and phrases are matched here, from the places. */
#include "store/text/postings.h"

#include "store/text/posting_lists.h"

#define LARGEST_BATCH 16384
#define BATCH_GROWTH 4
/* A count needs more rows than it is to reach, as some are hidden or lack another word. */
#define SPARE_ROWS 32

typedef struct {
    WpStore *store;
    const WpSought *sought;
    gint64 last_row;
    GPtrArray *words, *prefixes; /* own the lists */
    GPtrArray *phrases;          /* for each of the sought ones, the lists of its words */
    GPtrArray *leads;            /* any row that is sought is in one of these lists */
    GPtrArray *leading_words, *other_words;
    WpHits hits[WP_FIELD_COUNT];
} Walk;

static void walk_clear(Walk *walk) {
    GPtrArray *const arrays[] = {walk->words, walk->prefixes,      walk->phrases,
                                 walk->leads, walk->leading_words, walk->other_words};
    for (gsize i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_ptr_array_unref(arrays[i]);
    for (WpField field = 0; field < WP_FIELD_COUNT; field++)
        g_free(walk->hits[field].items);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_clear)

static const WpPhrase *phrase_at(const Walk *walk, guint index) {
    return &g_array_index(walk->sought->phrases, WpPhrase, index);
}

static void add_phrase(Walk *walk, const WpPhrase *phrase) {
    GPtrArray *known = phrase->is_prefix ? walk->prefixes : walk->words;
    GPtrArray *lists = g_ptr_array_new();
    g_auto(GStrv) words = g_strsplit(phrase->text, " ", 0);
    for (char **word = words; *word; word++) {
        guint index = 0;
        while (index < known->len && !g_str_equal(((const WpPostingList *)known->pdata[index])->word, *word))
            index++;
        if (index == known->len)
            g_ptr_array_add(known, wp_posting_list_new(*word));
        g_ptr_array_add(lists, known->pdata[index]);
    }
    g_ptr_array_add(walk->phrases, lists);
}

/* Whether every row that is sought has the phrase's words. */
static gboolean is_required(const Walk *walk, guint index) {
    const WpPhrase *phrase = phrase_at(walk, index);
    return phrase->group != WP_OPTIONAL && !phrase->is_prefix &&
           (index == 0 || phrase[-1].group != phrase->group) &&
           (index + 1 == walk->phrases->len || phrase[1].group != phrase->group);
}

static WpPostingList *lead_of(Walk *walk, guint index, gboolean *is_measured) {
    WpPostingList *lead = ((const GPtrArray *)walk->phrases->pdata[index])->pdata[0];
    for (guint other = 0; !phrase_at(walk, index)->is_prefix && other < walk->phrases->len; other++) {
        const GPtrArray *lists = walk->phrases->pdata[other];
        for (guint i = 0; (other == index || is_required(walk, other)) && i < lists->len; i++) {
            WpPostingList *rival = lists->pdata[i];
            if (rival != lead && !*is_measured) {
                wp_posting_lists_measure(walk->store, walk->words);
                *is_measured = TRUE;
            }
            lead = rival->pages < lead->pages ? rival : lead;
        }
    }
    return lead;
}

static Walk walk_begin(WpStore *store, const WpSought *sought, gint64 last_row) {
    Walk walk = {.store = store,
                 .sought = sought,
                 .last_row = last_row,
                 .words = g_ptr_array_new_with_free_func(wp_posting_list_free),
                 .prefixes = g_ptr_array_new_with_free_func(wp_posting_list_free),
                 .phrases = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                 .leads = g_ptr_array_new(),
                 .leading_words = g_ptr_array_new(),
                 .other_words = g_ptr_array_new()};
    for (guint i = 0; i < sought->phrases->len; i++)
        add_phrase(&walk, phrase_at(&walk, i));
    gboolean is_measured = FALSE;
    for (guint i = 0; i < walk.phrases->len && phrase_at(&walk, i)->group == 0; i++)
        g_ptr_array_add(walk.leads, lead_of(&walk, i, &is_measured));
    for (guint i = 0; i < walk.words->len; i++) {
        void *list = walk.words->pdata[i];
        g_ptr_array_add(g_ptr_array_find(walk.leads, list, NULL) ? walk.leading_words : walk.other_words,
                        list);
    }
    wp_posting_lists_read_longer(store, walk.prefixes, last_row);
    return walk;
}

/* Reads up to `size` rows of each leading word, and gives the row up to which none is left unread. */
static gint64 read_batch(Walk *walk, gint64 first, guint size) {
    wp_posting_lists_read_first(walk->store, walk->leading_words, first, walk->last_row, size);
    gint64 last = walk->last_row;
    for (guint i = 0; i < walk->leading_words->len; i++) {
        const GArray *postings = ((const WpPostingList *)walk->leading_words->pdata[i])->postings;
        if (postings->len == size)
            last = MIN(last, g_array_index(postings, WpPosting, size - 1).row);
    }
    return last;
}

static int by_id(const void *left, const void *right) {
    gint64 a = *(const gint64 *)left;
    gint64 b = *(const gint64 *)right;
    return (a > b) - (a < b);
}

static GArray *rows_to_try(const Walk *walk, gint64 first, gint64 last) {
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (guint lead = 0; lead < walk->leads->len; lead++) {
        const GArray *postings = ((const WpPostingList *)walk->leads->pdata[lead])->postings;
        for (guint i = 0; i < postings->len; i++) {
            gint64 row = g_array_index(postings, WpPosting, i).row;
            if (row >= first && row <= last && wp_row_is_visible(walk->sought, row))
                g_array_append_val(rows, row);
        }
    }
    g_array_sort(rows, by_id);
    guint kept = 0;
    for (guint i = 0; i < rows->len; i++)
        if (kept == 0 || g_array_index(rows, gint64, i) != g_array_index(rows, gint64, kept - 1))
            g_array_index(rows, gint64, kept++) = g_array_index(rows, gint64, i);
    return g_array_set_size(rows, kept);
}

/* FALSE if the row lacks the phrase. */
static gboolean add_hits(Walk *walk, guint phrase, gint64 row) {
    const GPtrArray *lists = walk->phrases->pdata[phrase];
    const guint32 *starts = NULL;
    guint count = wp_posting_list_seek(lists->pdata[0], row, &starts);
    gboolean is_found = FALSE;
    for (guint i = 0; i < count; i++) {
        guint length = 1;
        while (length < lists->len &&
               wp_posting_list_has(lists->pdata[length], row, starts[i] + length * WP_FIELD_COUNT))
            length++;
        if (length < lists->len)
            continue;
        wp_hits_add(&walk->hits[starts[i] % WP_FIELD_COUNT], starts[i] / WP_FIELD_COUNT,
                    phrase_at(walk, phrase)->form);
        is_found = TRUE;
    }
    return is_found;
}

/* Sets the walk's hits, unless the row lacks a group. */
static gboolean try_row(Walk *walk, gint64 row) {
    for (WpField field = 0; field < WP_FIELD_COUNT; field++)
        walk->hits[field].count = 0;
    for (guint i = 0; i < walk->phrases->len;) {
        guint group = phrase_at(walk, i)->group;
        gboolean has_group = group == WP_OPTIONAL;
        for (; i < walk->phrases->len && phrase_at(walk, i)->group == group; i++)
            has_group |= add_hits(walk, i, row);
        if (!has_group)
            return FALSE;
    }
    return TRUE;
}

static guint take_rows(Walk *walk, guint most, WpTakeRow *take, void *data) {
    guint taken = 0;
    guint size = MIN(most, LARGEST_BATCH - SPARE_ROWS) + SPARE_ROWS;
    for (gint64 done = 0; done < walk->last_row && taken < most;
         size = MIN(size * BATCH_GROWTH, LARGEST_BATCH)) {
        gint64 first = done + 1;
        done = read_batch(walk, first, size);
        g_autoptr(GArray) rows = rows_to_try(walk, first, done);
        if (rows->len > 0)
            wp_posting_lists_read_among(walk->store, walk->other_words, rows);
        for (guint i = 0; i < rows->len && taken < most; i++)
            if (try_row(walk, g_array_index(rows, gint64, i))) {
                take(g_array_index(rows, gint64, i), walk->hits, data);
                taken++;
            }
    }
    return taken;
}

void wp_postings_find(WpStore *store, const WpSought *sought, WpTakeRow *take, void *data) {
    g_auto(Walk) walk = walk_begin(store, sought, G_MAXINT64);
    take_rows(&walk, G_MAXUINT, take, data);
}

static void note_row(gint64 row, G_GNUC_UNUSED const WpHits hits[WP_FIELD_COUNT], void *last) {
    *(gint64 *)last = row;
}

guint wp_postings_count(WpStore *store, const WpSought *sought, guint most, gint64 *last) {
    g_auto(Walk) walk = walk_begin(store, sought, WP_INDEX_PAGE_MASK);
    return take_rows(&walk, most, note_row, last);
}
