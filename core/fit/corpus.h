/* core/fit/corpus.h: the visits that weights and groups are fitted to, and how well groups predict later
 * ones. */
#pragma once
#include "core/rank/evaluation.h"

/* Samples of visits. A path is a GArray of WpPageId with at least one click. */

/* Evenly spaced paths with about so many clicks in all, or all of them if they have fewer. Very long ones are
 * cut short. */
GPtrArray *wp_paths_sample(const GPtrArray *paths, guint most_clicks);

/* The visits in which groups are looked for, counted. Pages have numbers of their own here, from 1 for the
 * most visited; 0 is where a visit comes from. Memory follows the clicks. */

/* A visit's later pages are left out. */
#define WP_CORPUS_PATH 32

typedef struct {
    guint page;
    float chance; /* that a visit which holds the row's page holds this one, over the sum of the row */
} WpCorpusPair;

typedef struct {
    WpPageId id;
    double share; /* of all visits' pages */
    guint clicks; /* that leave it */
    guint first_link, link_count;
    WpCorpusPair *pairs; /* the strongest, itself among them */
    guint pair_count;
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

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpCorpus, wp_corpus_free)

/* How well groups predict the next page of later visits, beside three ways that need no groups. */

typedef enum {
    WP_PREDICT_SHARED, /* everyone's clicks */
    WP_PREDICT_SUM,    /* plus the pages that are read with the trail's */
    WP_PREDICT_LIFT,   /* times how much more than usual they are */
    WP_PREDICT_GROUPS,
    WP_PREDICT_WAYS,
} WpPredictor;

/* A step scores 1 over the place of its next page among the ten likeliest, or 0. The trail's own pages are
 * left out, and so are steps back to them. */
typedef struct {
    double scores[WP_PREDICT_WAYS], top_five[WP_PREDICT_WAYS]; /* means over the steps */
    WpEstimate leads[WP_PREDICT_GROUPS]; /* of the groups over each other way, visit by visit */
} WpPrediction;

WpPrediction wp_predict(const WpCorpus *corpus, const WpGroups *groups, const GPtrArray *paths,
                        const WpWatch *watch);

/* By two standard errors, over each of the three. */
gboolean wp_groups_predict_better(const WpPrediction *prediction);
