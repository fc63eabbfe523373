/* core/search/results.h: one page of a search's results, as text of its own that outlives the lock on the
 * map. All text is valid UTF-8, and none is markup. */
#pragma once
#include "core/rank/leaders.h"

/* Paging ends here. */
#define WP_MOST_RESULTS 100
#define WP_MOST_MARKS 24

/* Text, with the stretches in which the query's words stand: in bytes, in order, none overlapping. */
typedef struct {
    const char *text; /* never NULL */
    guint mark_count;
    struct {
        guint start, end;
    } marks[WP_MOST_MARKS];
} WpMarkedText;

typedef struct {
    WpPageId page;
    double score;
    const char *url; /* of the page */
    WpMarkedText title, snippet;
    const char *section;     /* the heading above the snippet; "" at the top of the page */
    const char *section_url; /* `url`, with that section's fragment if it has one */
    const char *why;         /* one sentence, if the page lacks the words; else "" */
} WpResult;

typedef struct {
    WpResult items[WP_LIST_LENGTH];
    guint count;
    guint total;           /* over all pages of results; at most WP_MOST_RESULTS */
    gboolean has_more;     /* than `total` */
    const char *corrected; /* the query that was searched for instead of a mistyped one; or NULL */
    const char *missing;   /* the words or phrases that no page has, and that were left out; or NULL */
    guint touched;         /* pages whose activation was computed */
    GStringChunk *text;
} WpResults;

static inline void wp_results_clear(WpResults *results) {
    g_clear_pointer(&results->text, g_string_chunk_free);
    results->count = 0;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpResults, wp_results_clear)
