/* core/search/keywords.h: BM25 scores from the text index's counts.
 *
 * The index's own bm25() takes word frequencies from every stored page, so a score would tell a site's
 * scripts how many hidden pages hold a word. These scores come from the audience's pages alone. */
#pragma once
#include "core/map/visibility.h"
#include "core/search/found.h"

#define WP_QUERY_WORDS 16

typedef enum {
    WP_FIELD_TITLE,
    WP_FIELD_HEADINGS,
    WP_FIELD_BODY,
    WP_FIELD_COUNT,
} WpField;

/* A page that holds at least one of a query's words. */
typedef struct {
    WpPageId page;
    guint32 length; /* in words */
    guint16 hits[WP_QUERY_WORDS][WP_FIELD_COUNT];
} WpMatch;

/* Of the matches (WpMatch) that the audience may see, those that hold the most of the words, as
 * WpFound, best first. */
GArray *wp_keyword_scores(const WpMap *map, const WpAudience *audience, const GArray *matches);
