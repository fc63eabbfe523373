/* store/text/posting_lists.h: reads words' rows of the table `posting`, many words to a statement. For
 * store/text/postings.c alone. `lists` are arrays of WpPostingList *; reading replaces what they held. */
#pragma once
#include "store/sql.h"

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
