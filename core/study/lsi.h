/* core/study/lsi.h: latent semantic indexing: places pages in a space of few dimensions, in which those that
 * use words from the same contexts lie together. */
#pragma once
#include "core/progress.h"
#include "core/study/graph.h"

/* The tf-idf matrix of a graph's pages. */

/* Folded words with spaces between them, as core/words.h makes them. Any part may be NULL. */
typedef struct {
    const char *title, *headings, *body;
} WpPageWords;

typedef struct {
    /* The text lasts until the next call. */
    WpPageWords (*read)(WpPageId page, void *data);
    void *data;
} WpWordSource;

/* A row for each page, with its weightiest stems first. A row has length 1 before it loses the stems that no
 * other page has, and those that there is no room for. Each page is read twice. */
WpSparse *wp_weigh_terms(const WpGraph *graph, const WpWordSource *source, const WpStop *stop);

/* A randomised truncated singular value decomposition, A = U S V', by subspace iteration. It is seeded, so
 * one matrix always gives one result. Time is linear in the rows and cells. */

/* The last sixteen or so serve to make the others exact, and are rough themselves. */
#define WP_SVD_WIDTH 80

typedef struct {
    float along[WP_SVD_WIDTH];
} WpCoordinates;

/* Gives U S, a row for each of the matrix's, and S, greatest first. Beyond the matrix's rank both are 0. */
WpCoordinates *wp_svd(const WpSparse *matrix, double values[WP_SVD_WIDTH], const WpStop *stop);

/* A meaning for each row of the tf-idf matrix. */
WpMeaning *wp_find_meanings(const WpSparse *terms, const WpStop *stop);
