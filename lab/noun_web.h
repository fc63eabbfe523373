/* lab/noun_web.h: a site with a page for each noun, and simulated readers on it. What they are shown comes
 * from wp_suggest, and what they do goes to wp_learning_apply, as for any reader.
 * Ownership: the map, the nouns and the settings outlive the web. */
#pragma once
#include "core/learn/learning.h"
#include "core/progress.h"
#include "core/rank/suggest.h"
#include "lab/associations.h"
#include "lab/statistics.h"

typedef struct {
    guint start_links;   /* of each page, to nouns taken at random; all of them, if there are no more */
    double start_weight; /* each has a random weight up to this */
    guint walk;          /* a reader's clicks */
    double curiosity;    /* a link is picked in proportion to (strength + curiosity) ^ choosiness */
    double choosiness;
} WpNounHabits;

typedef struct {
    WpLearnSettings learn;
    WpRankSettings rank;
    gboolean tells_place; /* a click says where in the panel its link stood, as the panel's script does */
} WpNounSettings;

typedef struct WpNounWeb WpNounWeb;

/* A page's path has its noun's number, because a word may be anything. */
char *wp_noun_path(guint noun);
gboolean wp_noun_at(const WpAssociations *nouns, const char *path, guint *noun);

/* A map with those pages and no links. */
WpMap *wp_noun_map_new(const WpAssociations *nouns);

/* Gives the pages of the map's only site their random links. */
WpNounWeb *wp_noun_web_new(WpMap *map, const WpAssociations *nouns, const WpNounHabits *habits,
                           const WpNounSettings *settings, guint32 seed, guint run);
void wp_noun_web_free(WpNounWeb *web);

/* One click, by a new reader if the last has finished. */
void wp_noun_web_click(WpNounWeb *web);

typedef struct {
    guint count;
    guint nouns[WP_LIST_LENGTH];
} WpNounList;

/* A page's ten for a reader who starts there. `turn` is as in WpRankTrail. */
WpNounList wp_noun_web_links(const WpNounWeb *web, guint noun, guint64 turn);

/* The summed strength of every page's ten over that of the ideal ten. With `as_shown`, the last place is lent
 * as it is for readers, if it rotates at all; without, it is kept by the tenth best link. */
double wp_noun_web_quality(const WpNounWeb *web, gboolean as_shown);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpNounWeb, wp_noun_web_free)

/* The noun experiment, under one way of learning and ranking at a time. */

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

typedef struct WpNounPlan {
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
    WpSample quality, as_shown; /* a value for each run */
    WpNounList ten;             /* of the plan's word, in the first run */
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
