/* store/text/postings.h: the text index on PostgreSQL, whose own text search keeps too few places of
 * a word. For store/text/scan.c alone. */
#pragma once
#include "core/search/matches.h"
#include "store/db/sql.h"
#include "store/text/index.h"

/* A question to the text index, which fts5.h answers on SQLite and postings.h on
 * PostgreSQL, alike. A row of the index is a page's text, with the page's id, or what one page calls another,
 * with the first one's id << WP_INDEX_PAGE_SHIFT, plus the other's. Only visible pages' rows are found. */

#define WP_OPTIONAL G_MAXUINT

typedef struct {
    const char *text;   /* folded words, with spaces between */
    gboolean is_prefix; /* only of a single word */
    guint16 form;       /* for its hits */
    guint group;        /* from 0, or WP_OPTIONAL */
} WpPhrase;

typedef struct {
    /* Of WpPhrase, by rising group. A row must have a phrase of each group; the first should be the rarest.
     */
    const GArray *phrases;
    const WpVisiblePages *sight;
} WpSought;

/* Called for each row found, by rising id. Each field's hits are in the order of the phrases, then of their
 * places. A link has only the first field. */
typedef void WpTakeRow(gint64 row, const WpHits hits[WP_FIELD_COUNT], void *data);

static inline gboolean wp_row_is_link(gint64 row) {
    return row >> WP_INDEX_PAGE_SHIFT != 0;
}

static inline gboolean wp_row_is_visible(const WpSought *sought, gint64 row) {
    return wp_is_visible(sought->sight, wp_row_is_link(row) ? row >> WP_INDEX_PAGE_SHIFT : row);
}

static inline void wp_hits_add(WpHits *hits, guint32 place, guint16 form) {
    if (hits->count == hits->room)
        hits->items = g_renew(WpHit, hits->items, hits->room = 2 * hits->room + 64);
    hits->items[hits->count++] = (WpHit){place, form};
}

/* Reads words' rows of the table `posting`, many words to a statement. For
 * store/text/postings.c alone. `lists` are arrays of WpPostingList *; reading replaces what they held. */

typedef struct {
    gint64 row;
    guint first, count; /* in the list's `places` */
} WpPosting;

typedef struct {
    char *word;
    GArray *postings; /* by rising row */
    GArray *places;   /* guint32: the place * WP_FIELD_COUNT + the field; rising for each row */
    guint passed;     /* the postings that wp_posting_list_seek has left behind */
    gint64 pages;     /* that hold the word, hidden ones too; so it may guide the work, never the result */
} WpPostingList;

WpPostingList *wp_posting_list_new(const char *word);
void wp_posting_list_free(void *list);

/* The row's places, and how many; 0 if it lacks the word. Ask for rows in rising order. */
guint wp_posting_list_seek(WpPostingList *list, gint64 row, const guint32 **places);
gboolean wp_posting_list_has(WpPostingList *list, gint64 row, guint32 place);

/* Sets their `pages`. */
void wp_posting_lists_measure(WpStore *store, const GPtrArray *lists);
/* Each word's first rows, up to `most`, from `first` to `last`. */
void wp_posting_lists_read_first(WpStore *store, const GPtrArray *lists, gint64 first, gint64 last,
                                 guint most);
/* At least these rows (gint64, rising, and one or more), where they have the word. */
void wp_posting_lists_read_among(WpStore *store, const GPtrArray *lists, const GArray *rows);
/* All rows up to `last` with any word that begins as the list's does. */
void wp_posting_lists_read_longer(WpStore *store, const GPtrArray *lists, gint64 last);

void wp_postings_find(WpStore *store, const WpSought *sought, WpTakeRow *take, void *data);

/* Counts the pages found, by rising id, up to `most`. *last is the last one that was counted. */
guint wp_postings_count(WpStore *store, const WpSought *sought, guint most, gint64 *last);
