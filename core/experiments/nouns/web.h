/* core/experiments/nouns/web.h: a site with a page for each noun, and simulated readers on it. What they are
 * shown comes from wp_suggest, and what they do goes to wp_learning_apply, as for any reader.
 * Ownership: the map, the nouns and the settings outlive the web. */
#pragma once
#include "core/experiments/nouns/associations.h"
#include "core/learn/learning.h"
#include "core/search/activation.h"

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

/* What the search finds from up to WP_QUERY_CLUES nouns as clue pages. */
WpNounList wp_noun_web_search(const WpNounWeb *web, WpSearchMethod method, const guint *clues, guint count);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpNounWeb, wp_noun_web_free)
