/* store/text/postings.h: a question to the text index, and its answer on PostgreSQL, whose own text search
 * keeps too few places of a word. For store/text/scan.c alone, which answers alike on SQLite.
 *
 * A row of the index is a page's text, with the page's id, or what one page calls another, with the first
 * one's id << WP_INDEX_PAGE_SHIFT, plus the other's. Only visible pages' rows are found. */
#pragma once
#include "core/search/matches.h"
#include "store/text/index.h"

#define WP_OPTIONAL G_MAXUINT

typedef struct {
    const char *text;   /* folded words, with spaces between */
    gboolean is_prefix; /* only of a single word */
    guint16 form;       /* for its hits */
    guint group;        /* from 0, or WP_OPTIONAL */
} WpPhrase;

typedef struct {
    /* Of WpPhrase, by rising group. A row needs one of each group; the first should be the rarest. */
    const GArray *phrases;
    const WpVisiblePages *visible;
} WpIndexQuery;

/* Called for each row found, by rising id. Each field's hits are in the order of the phrases, then of their
 * places. A link has only the first field. */
typedef void WpTakeRow(gint64 row, const WpHits hits[WP_FIELD_COUNT], void *data);

static inline gboolean wp_row_is_link(gint64 row) {
    return row >> WP_INDEX_PAGE_SHIFT != 0;
}

static inline gboolean wp_row_is_visible(const WpIndexQuery *query, gint64 row) {
    return wp_is_visible(query->visible, wp_row_is_link(row) ? row >> WP_INDEX_PAGE_SHIFT : row);
}

static inline void wp_hits_add(WpHits *hits, guint32 place, guint16 form) {
    if (hits->count == hits->room)
        hits->items = g_renew(WpHit, hits->items, hits->room = 2 * hits->room + 64);
    hits->items[hits->count++] = (WpHit){place, form};
}

void wp_postings_find(WpStore *store, const WpIndexQuery *query, WpTakeRow *take, void *data);

/* Counts the pages found, by rising id, up to `most`. *last is the last one that was counted. */
guint wp_postings_count(WpStore *store, const WpIndexQuery *query, guint most, gint64 *last);
