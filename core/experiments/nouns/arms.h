/* core/experiments/nouns/arms.h: the noun experiment, under one way of learning and ranking at a time. */
#pragma once
#include "core/experiments/nouns/web.h"
#include "core/stop.h"

typedef enum {
    WP_NOUNS_FREQUENCY, /* the paper's rules, each added to those before */
    WP_NOUNS_TRANSITIVITY,
    WP_NOUNS_SYMMETRY,
    WP_NOUNS_DISCOUNT, /* the three rules, with one or both of a live site's guards against feedback */
    WP_NOUNS_ROTATION,
    WP_NOUNS_CARE,
    WP_NOUNS_BLEND, /* both guards, and the blend in place of the rules */
    WP_NOUN_ARMS,
} WpNounArm;

#define WP_NOUN_ARM_NAMES "frequency|transitivity|symmetry|discount|rotation|care|blend"

/* A live site's settings, less what the arm leaves out. */
WpNounSettings wp_noun_arm_settings(WpNounArm arm, const WpLearnSettings *learn, const WpRankSettings *rank);

typedef struct {
    guint count;
    guint nouns[WP_QUERY_CLUES];
} WpNounClues;

typedef struct {
    const WpAssociations *nouns;
    WpNounHabits habits;
    guint32 seed;
    guint runs;
    const GArray *stages; /* of guint: the clicks at which to measure, rising; at least one */
    guint word;           /* whose ten are kept */
    const GArray *clues;  /* of WpNounClues */
    WpSearchMethod search;
} WpNounPlan;

typedef struct {
    double quality, deviation,
        as_shown;   /* means of the runs, and the first's standard deviation among them */
    WpNounList ten; /* of the plan's word, in the first run */
} WpNounStage;

/* With a noun's two strongest associates as clues, the shares of nouns that the search finds. Each run takes
 * a sample of its own. */
typedef struct {
    double first, in_ten;
} WpNounRecall;

typedef struct {
    WpNounStage *stages;
    WpNounRecall recall; /* after the last click */
    WpNounList *found;   /* then too, from the plan's clues: [question * runs + run] */
} WpNounOutcome;

/* Every arm of a plan starts each run from the same random links. Progress is told in clicks. */
WpNounOutcome wp_noun_arm_run(const WpNounPlan *plan, const WpNounSettings *settings, const WpWatch *watch);
void wp_noun_outcome_clear(WpNounOutcome *outcome);
