/* Each LATERAL subquery has a LIMIT or OFFSET, which keeps the planner from merging it with the rest. So it
 * goes by the primary key, however stale the table's statistics are. */
#include "store/text/posting_lists.h"

#include "store/text/vocabulary.h"

#define EACH_WORD "unnest(string_to_array(?1, ' ')) WITH ORDINALITY AS asked(word, number)"

WpPostingList *wp_posting_list_new(const char *word) {
    WpPostingList *list = g_new(WpPostingList, 1);
    *list = (WpPostingList){.word = g_strdup(word),
                            .postings = g_array_new(FALSE, FALSE, sizeof(WpPosting)),
                            .places = g_array_new(FALSE, FALSE, sizeof(guint32))};
    return list;
}

void wp_posting_list_free(void *list) {
    WpPostingList *freed = list;
    g_free(freed->word);
    g_array_unref(freed->postings);
    g_array_unref(freed->places);
    g_free(freed);
}

guint wp_posting_list_seek(WpPostingList *list, gint64 row, const guint32 **places) {
    for (; list->passed < list->postings->len; list->passed++) {
        const WpPosting *posting = &g_array_index(list->postings, WpPosting, list->passed);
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
        g_string_append_printf(words, "%s%s", i ? " " : "", ((const WpPostingList *)lists->pdata[i])->word);
    return g_string_free(words, FALSE);
}

static int by_row(const void *left, const void *right) {
    gint64 a = ((const WpPosting *)left)->row;
    gint64 b = ((const WpPosting *)right)->row;
    return (a > b) - (a < b);
}

static int by_place(const void *left, const void *right) {
    guint32 a = *(const guint32 *)left;
    guint32 b = *(const guint32 *)right;
    return (a > b) - (a < b);
}

gboolean wp_posting_list_has(WpPostingList *list, gint64 row, guint32 place) {
    const guint32 *places = NULL;
    guint count = wp_posting_list_seek(list, row, &places);
    return count > 0 && bsearch(&place, places, count, sizeof place, by_place);
}

static void add_posting(WpPostingList *list, gint64 row, const void *places, gsize size) {
    const WpPosting posting = {row, list->places->len, (guint)(size / sizeof(guint32))};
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
        WpPostingList *list = lists->pdata[i];
        g_array_set_size(list->postings, 0);
        g_array_set_size(list->places, 0);
        list->passed = 0;
    }
    while (lists->len > 0 && wp_sql_row(store, rows))
        add_posting(lists->pdata[wp_sql_get_int(rows, 0) - 1], wp_sql_get_int(rows, 1),
                    wp_sql_get_blob(rows, 2), wp_sql_get_size(rows, 2));
    for (guint i = 0; i < lists->len; i++)
        g_array_sort(((WpPostingList *)lists->pdata[i])->postings, by_row);
}

/* The vocabulary has no single characters, so those are counted, up to where all are just common. */
void wp_posting_lists_measure(WpStore *store, const GPtrArray *lists) {
    g_autofree char *words = words_of(lists);
    WpRows *rows = wp_sql(
        store,
        "SELECT number, coalesce((SELECT pages FROM word WHERE text = asked.word),"
        " (SELECT count(*) FROM (SELECT FROM posting WHERE word = asked.word LIMIT 2000) AS some_rows))"
        " FROM " EACH_WORD,
        wp_sql_text(words));
    while (wp_sql_row(store, rows))
        ((WpPostingList *)lists->pdata[wp_sql_get_int(rows, 0) - 1])->pages = wp_sql_get_int(rows, 1);
}

void wp_posting_lists_read_first(WpStore *store, const GPtrArray *lists, gint64 first, gint64 last,
                                 guint most) {
    g_autofree char *words = words_of(lists);
    fill(store, lists,
         wp_sql(store,
                "SELECT number, rowid, places FROM " EACH_WORD ", LATERAL (SELECT rowid, places FROM posting"
                " WHERE word = asked.word AND rowid BETWEEN ?2 AND ?3 ORDER BY rowid LIMIT ?4) AS found",
                wp_sql_text(words), wp_sql_int(first), wp_sql_int(last), wp_sql_int(most)));
}

/* A word that fewer pages have than there are rows is read straight through; any other is looked up in each.
 */
void wp_posting_lists_read_among(WpStore *store, const GPtrArray *lists, const GArray *rows) {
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
                wp_sql_text(words), wp_sql_text(ids->str), wp_sql_int(rows->len),
                wp_sql_int(g_array_index(rows, gint64, 0)),
                wp_sql_int(g_array_index(rows, gint64, rows->len - 1))));
}

void wp_posting_lists_read_longer(WpStore *store, const GPtrArray *lists, gint64 last) {
    g_autofree char *words = words_of(lists);
    fill(store, lists,
         wp_sql(store,
                "SELECT number, rowid, places FROM " EACH_WORD ","
                " LATERAL (SELECT rowid, string_agg(places, '') AS places FROM posting"
                " WHERE word >= asked.word AND word < asked.word || ?2 AND rowid <= ?3"
                " GROUP BY rowid OFFSET 0) AS found",
                wp_sql_text(words), wp_sql_text(WP_LAST_CHARACTER), wp_sql_int(last)));
}
