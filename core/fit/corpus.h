/* core/fit/corpus.h: the visits in which groups are looked for, counted. For the files in core/fit/ alone.
 * Pages have numbers of their own here, from 1 for the most visited; 0 is where a visit comes from. Memory
 * follows the clicks. */
#pragma once
#include "core/ids.h"

/* A visit's later pages are left out. */
#define WP_CORPUS_PATH 32

typedef struct {
    guint page;
    float chance; /* that a visit which holds the row's page holds this one, over the sum of the row */
} WpMate;

typedef struct {
    WpPageId id;
    double share; /* of all visits' pages */
    guint clicks; /* that leave it */
    guint first_link, link_count;
    WpMate *mates; /* the strongest, itself among them */
    guint mate_count;
} WpCorpusPage;

typedef struct {
    guint from, to, clicks;
} WpCorpusLink;

/* It holds each page once, and each link as often as it was taken, with the one from 0. */
typedef struct {
    guint page_count, link_count;
    guint *pages, *links;
} WpCorpusVisit;

typedef struct {
    guint page_count, link_count, visit_count;
    WpCorpusPage *pages;
    WpCorpusLink *links; /* by `from` */
    WpCorpusVisit *visits;
    GHashTable *numbers; /* by page id */
} WpCorpus;

WpCorpus *wp_corpus_new(const GPtrArray *paths);
void wp_corpus_free(WpCorpus *corpus);

/* 0 for a page that no visit holds. */
static inline guint wp_corpus_number(const WpCorpus *corpus, WpPageId id) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(corpus->numbers, GUINT_TO_POINTER(id)));
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpCorpus, wp_corpus_free)
