#include "store/text/postings.h"

/* Posting lists: words' rows of the table `posting`, read many words to a statement. Reading replaces what
 * they held. Each LATERAL subquery has a LIMIT or OFFSET, which keeps the planner from merging it with the
 * rest. So it goes by the primary key, however stale the table's statistics are. */

typedef struct {
    gint64 row;
    guint first, count; /* in the list's `places` */
} Posting;

typedef struct {
    char *word;
    GArray *postings; /* by rising row */
    GArray *places;   /* guint32: the place * WP_FIELD_COUNT + the field; rising for each row */
    guint passed;     /* the postings that posting_list_seek has left behind */
    gint64 pages;     /* that hold the word, hidden ones too; so it may guide the work, never the result */
} PostingList;

#define EACH_WORD "unnest(string_to_array(?1, ' ')) WITH ORDINALITY AS asked(word, number)"

static PostingList *posting_list_new(const char *word) {
    PostingList *list = g_new(PostingList, 1);
    *list = (PostingList){.word = g_strdup(word),
                          .postings = g_array_new(FALSE, FALSE, sizeof(Posting)),
                          .places = g_array_new(FALSE, FALSE, sizeof(guint32))};
    return list;
}

static void posting_list_free(void *list) {
    PostingList *freed = list;
    g_free(freed->word);
    g_array_unref(freed->postings);
    g_array_unref(freed->places);
    g_free(freed);
}

/* The row's places, and how many; 0 if it lacks the word. Ask for rows in rising order. */
static guint posting_list_seek(PostingList *list, gint64 row, const guint32 **places) {
    for (; list->passed < list->postings->len; list->passed++) {
        const Posting *posting = &g_array_index(list->postings, Posting, list->passed);
        if (posting->row >= row) {
            *places = &g_array_index(list->places, guint32, posting->first);
            return posting->row == row ? posting->count : 0;
        }
    }
    return 0;
}

static char *words_of(const GPtrArray *lists) {
    GString *words = g_string_new("");
    for (guint i = 0; i < lists->len; i++)
        g_string_append_printf(words, "%s%s", i ? " " : "", ((const PostingList *)lists->pdata[i])->word);
    return g_string_free(words, FALSE);
}

/* For rows, and for postings, which begin with theirs. */
static int by_row(const void *left, const void *right) {
    gint64 a = *(const gint64 *)left;
    gint64 b = *(const gint64 *)right;
    return (a > b) - (a < b);
}

static int by_place(const void *left, const void *right) {
    guint32 a = *(const guint32 *)left;
    guint32 b = *(const guint32 *)right;
    return (a > b) - (a < b);
}

static gboolean posting_list_has(PostingList *list, gint64 row, guint32 place) {
    const guint32 *places = NULL;
    guint count = posting_list_seek(list, row, &places);
    return count > 0 && bsearch(&place, places, count, sizeof place, by_place);
}

static void add_posting(PostingList *list, gint64 row, const void *places, gsize size) {
    const Posting posting = {row, list->places->len, (guint)(size / sizeof(guint32))};
    g_array_append_val(list->postings, posting);
    g_array_append_vals(list->places, places, posting.count);
    guint32 *added = &g_array_index(list->places, guint32, posting.first);
    gboolean is_sorted = TRUE;
    for (guint i = 0; i < posting.count; i++) {
        added[i] = GUINT32_FROM_BE(added[i]);
        is_sorted &= i == 0 || added[i - 1] < added[i];
    }
    if (!is_sorted)
        qsort(added, posting.count, sizeof *added, by_place);
}

/* The columns are the list's number from 1, the row, and the places. */
static void fill(WpStore *store, const GPtrArray *lists, WpRows *rows) {
    for (guint i = 0; i < lists->len; i++) {
        PostingList *list = lists->pdata[i];
        g_array_set_size(list->postings, 0);
        g_array_set_size(list->places, 0);
        list->passed = 0;
    }
    while (lists->len > 0 && wp_sql_row(store, rows))
        add_posting(lists->pdata[wp_sql_get_int(rows, 0) - 1], wp_sql_get_int(rows, 1),
                    wp_sql_get_blob(rows, 2), wp_sql_get_size(rows, 2));
    for (guint i = 0; i < lists->len; i++)
        g_array_sort(((PostingList *)lists->pdata[i])->postings, by_row);
}

/* Sets their `pages`.
 * The vocabulary has no single characters, so those are counted, up to where all are just common. */
static void posting_lists_measure(WpStore *store, const GPtrArray *lists) {
    g_autofree char *words = words_of(lists);
    WpRows *rows = wp_sql(
        store,
        "SELECT number, coalesce((SELECT pages FROM word WHERE text = asked.word),"
        " (SELECT count(*) FROM (SELECT FROM posting WHERE word = asked.word LIMIT 2000) AS some_rows))"
        " FROM " EACH_WORD,
        words);
    while (wp_sql_row(store, rows))
        ((PostingList *)lists->pdata[wp_sql_get_int(rows, 0) - 1])->pages = wp_sql_get_int(rows, 1);
}

/* Each word's first rows, up to `most`, from `first` to `last`. */
static void posting_lists_read_first(WpStore *store, const GPtrArray *lists, gint64 first, gint64 last,
                                     guint most) {
    g_autofree char *words = words_of(lists);
    fill(store, lists,
         wp_sql(store,
                "SELECT number, rowid, places FROM " EACH_WORD ", LATERAL (SELECT rowid, places FROM posting"
                " WHERE word = asked.word AND rowid BETWEEN ?2 AND ?3 ORDER BY rowid LIMIT ?4) AS found",
                words, first, last, most));
}

/* At least these rows (gint64, rising, and one or more), where they have the word.
 * A word that fewer pages have than there are rows is read straight through; another is looked up in each. */
static void posting_lists_read_among(WpStore *store, const GPtrArray *lists, const GArray *rows) {
    g_autofree char *words = words_of(lists);
    g_autoptr(GString) ids = g_string_new("");
    for (guint i = 0; lists->len > 0 && i < rows->len; i++)
        g_string_append_printf(ids, "%c%" G_GINT64_FORMAT, i ? ',' : '{', g_array_index(rows, gint64, i));
    g_string_append_c(ids, '}');
    fill(store, lists,
         wp_sql(store,
                "SELECT number, rowid, places FROM " EACH_WORD ","
                " LATERAL (SELECT EXISTS (SELECT FROM word WHERE text = asked.word AND pages < ?3 OFFSET 0) "
                "OFFSET 0)"
                " AS known(is_rare),"
                " LATERAL ((SELECT rowid, places FROM posting"
                " WHERE is_rare AND word = asked.word AND rowid BETWEEN ?4 AND ?5 OFFSET 0)"
                " UNION ALL (SELECT id, places FROM unnest(CAST(?2 AS BIGINT[])) AS id,"
                " LATERAL (SELECT places FROM posting WHERE word = asked.word AND rowid = id LIMIT 1) AS one"
                " WHERE NOT is_rare OFFSET 0)) AS found",
                words, ids->str, rows->len, g_array_index(rows, gint64, 0),
                g_array_index(rows, gint64, rows->len - 1)));
}

/* All rows up to `last` with any word that begins as the list's does. */
static void posting_lists_read_longer(WpStore *store, const GPtrArray *lists, gint64 last) {
    g_autofree char *words = words_of(lists);
    fill(store, lists,
         wp_sql(store,
                "SELECT number, rowid, places FROM " EACH_WORD ","
                " LATERAL (SELECT rowid, string_agg(places, '') AS places FROM posting"
                " WHERE word >= asked.word AND word < asked.word || ?2 AND rowid <= ?3"
                " GROUP BY rowid OFFSET 0) AS found",
                words, WP_LAST_CHARACTER, last));
}

/* The rarest word of each leading phrase names the rows worth trying, a batch at a time. The other words are
 * then read for those rows alone, and phrases are matched here, from the places. */

#define LARGEST_BATCH 16384
#define BATCH_GROWTH 4
/* A count needs more rows than it is to reach, as some are hidden or lack another word. */
#define SPARE_ROWS 32

typedef struct {
    WpStore *store;
    const WpIndexQuery *query;
    gint64 last_row;
    GPtrArray *words, *prefixes; /* own the lists */
    GPtrArray *phrases;          /* for each of the query's, the lists of its words */
    GPtrArray *leads;            /* any row that matches is in one of these lists */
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
    return &g_array_index(walk->query->phrases, WpPhrase, index);
}

static void add_phrase(Walk *walk, const WpPhrase *phrase) {
    GPtrArray *known = phrase->is_prefix ? walk->prefixes : walk->words;
    GPtrArray *lists = g_ptr_array_new();
    g_auto(GStrv) words = g_strsplit(phrase->text, " ", 0);
    for (char **word = words; *word; word++) {
        guint index = 0;
        while (index < known->len && !g_str_equal(((const PostingList *)known->pdata[index])->word, *word))
            index++;
        if (index == known->len)
            g_ptr_array_add(known, posting_list_new(*word));
        g_ptr_array_add(lists, known->pdata[index]);
    }
    g_ptr_array_add(walk->phrases, lists);
}

/* Whether every row that matches has the phrase's words. */
static gboolean is_required(const Walk *walk, guint index) {
    const WpPhrase *phrase = phrase_at(walk, index);
    return phrase->group != WP_OPTIONAL && !phrase->is_prefix &&
           (index == 0 || phrase[-1].group != phrase->group) &&
           (index + 1 == walk->phrases->len || phrase[1].group != phrase->group);
}

static PostingList *lead_of(Walk *walk, guint index, gboolean *is_measured) {
    PostingList *lead = ((const GPtrArray *)walk->phrases->pdata[index])->pdata[0];
    for (guint other = 0; !phrase_at(walk, index)->is_prefix && other < walk->phrases->len; other++) {
        const GPtrArray *lists = walk->phrases->pdata[other];
        for (guint i = 0; (other == index || is_required(walk, other)) && i < lists->len; i++) {
            PostingList *rival = lists->pdata[i];
            if (rival != lead && !*is_measured) {
                posting_lists_measure(walk->store, walk->words);
                *is_measured = TRUE;
            }
            lead = rival->pages < lead->pages ? rival : lead;
        }
    }
    return lead;
}

static Walk walk_begin(WpStore *store, const WpIndexQuery *query, gint64 last_row) {
    Walk walk = {.store = store,
                 .query = query,
                 .last_row = last_row,
                 .words = g_ptr_array_new_with_free_func(posting_list_free),
                 .prefixes = g_ptr_array_new_with_free_func(posting_list_free),
                 .phrases = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                 .leads = g_ptr_array_new(),
                 .leading_words = g_ptr_array_new(),
                 .other_words = g_ptr_array_new()};
    for (guint i = 0; i < query->phrases->len; i++)
        add_phrase(&walk, phrase_at(&walk, i));
    gboolean is_measured = FALSE;
    for (guint i = 0; i < walk.phrases->len && phrase_at(&walk, i)->group == 0; i++)
        g_ptr_array_add(walk.leads, lead_of(&walk, i, &is_measured));
    for (guint i = 0; i < walk.words->len; i++) {
        void *list = walk.words->pdata[i];
        g_ptr_array_add(g_ptr_array_find(walk.leads, list, NULL) ? walk.leading_words : walk.other_words,
                        list);
    }
    posting_lists_read_longer(store, walk.prefixes, last_row);
    return walk;
}

/* Reads up to `size` rows of each leading word, and gives the row up to which none is left unread. */
static gint64 read_batch(Walk *walk, gint64 first, guint size) {
    posting_lists_read_first(walk->store, walk->leading_words, first, walk->last_row, size);
    gint64 last = walk->last_row;
    for (guint i = 0; i < walk->leading_words->len; i++) {
        const GArray *postings = ((const PostingList *)walk->leading_words->pdata[i])->postings;
        if (postings->len == size)
            last = MIN(last, g_array_index(postings, Posting, size - 1).row);
    }
    return last;
}

static GArray *rows_to_try(const Walk *walk, gint64 first, gint64 last) {
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (guint lead = 0; lead < walk->leads->len; lead++) {
        const GArray *postings = ((const PostingList *)walk->leads->pdata[lead])->postings;
        for (guint i = 0; i < postings->len; i++) {
            gint64 row = g_array_index(postings, Posting, i).row;
            if (row >= first && row <= last && wp_row_is_visible(walk->query, row))
                g_array_append_val(rows, row);
        }
    }
    g_array_sort(rows, by_row);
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
    guint count = posting_list_seek(lists->pdata[0], row, &starts);
    gboolean is_found = FALSE;
    for (guint i = 0; i < count; i++) {
        guint length = 1;
        while (length < lists->len &&
               posting_list_has(lists->pdata[length], row, starts[i] + length * WP_FIELD_COUNT))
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
            posting_lists_read_among(walk->store, walk->other_words, rows);
        for (guint i = 0; i < rows->len && taken < most; i++)
            if (try_row(walk, g_array_index(rows, gint64, i))) {
                take(g_array_index(rows, gint64, i), walk->hits, data);
                taken++;
            }
    }
    return taken;
}

void wp_postings_find(WpStore *store, const WpIndexQuery *query, WpTakeRow *take, void *data) {
    g_auto(Walk) walk = walk_begin(store, query, G_MAXINT64);
    take_rows(&walk, G_MAXUINT, take, data);
}

static void note_row(gint64 row, G_GNUC_UNUSED const WpHits hits[WP_FIELD_COUNT], void *last) {
    *(gint64 *)last = row;
}

guint wp_postings_count(WpStore *store, const WpIndexQuery *query, guint most, gint64 *last) {
    g_auto(Walk) walk = walk_begin(store, query, WP_INDEX_PAGE_MASK);
    return take_rows(&walk, most, note_row, last);
}
