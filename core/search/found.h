/* core/search/found.h: a page that a search has found, as it passes from one stage to the next. */
#pragma once
#include "core/map/map.h"

typedef enum {
    WP_FOUND_BY_WORDS,
    WP_FOUND_BY_LINK_TEXT,    /* the words stand in links to it, and not all in the page */
    WP_FOUND_BY_MEANING,      /* latent semantic indexing puts it near the matches */
    WP_FOUND_BY_READERS,      /* they go there from `via` */
    WP_FOUND_BY_WRITTEN_LINK, /* on `via` */
} WpFinding;

typedef struct {
    const WpPage *page;
    double score;
    WpFinding how;
    const WpPage *via; /* the page that gave it most activation; or NULL */
} WpFound;

/* For g_array_sort. Of equal scores the older page leads, so that the order is always the same. */
static inline int wp_found_best_first(const void *left, const void *right) {
    const WpFound *a = left;
    const WpFound *b = right;
    if (a->score != b->score)
        return a->score < b->score ? 1 : -1;
    return (a->page->facts.id > b->page->facts.id) - (a->page->facts.id < b->page->facts.id);
}
