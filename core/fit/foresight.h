/* core/fit/foresight.h: how well groups foresee the next page of later visits, beside three ways that need no
 * groups. */
#pragma once
#include "core/fit/corpus.h"
#include "core/rank/evaluation.h"

typedef enum {
    WP_FORESEE_SHARED, /* everyone's clicks */
    WP_FORESEE_SUM,    /* plus the pages that are read with the trail's */
    WP_FORESEE_LIFT,   /* times how much more than usual they are */
    WP_FORESEE_GROUPS,
    WP_FORESEE_WAYS,
} WpForeseeing;

/* A step scores 1 over the place of its next page among the ten likeliest, or 0. The trail's own pages are
 * left out, and so are steps back to them. */
typedef struct {
    double scores[WP_FORESEE_WAYS], top_five[WP_FORESEE_WAYS]; /* means over the steps */
    WpEstimate leads[WP_FORESEE_GROUPS]; /* of the groups over each other way, visit by visit */
} WpForesight;

WpForesight wp_foresee(const WpCorpus *corpus, const WpGroups *groups, const GPtrArray *paths,
                       const WpWatch *watch);

/* By two standard errors, over each of the three. */
gboolean wp_groups_foresee_better(const WpForesight *foresight);
