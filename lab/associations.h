/* lab/associations.h: nouns, and how strongly each brings others to mind: generated, or read from a table.
 * Simulated readers know this; the learner never sees it.
 * Threads: read-only once finished. */
#pragma once
#include "core/search/activation.h"

#define WP_MOST_NOUNS 20000

typedef struct WpAssociations WpAssociations;

typedef struct {
    guint to;
    double strength;
} WpAssociate;

WpAssociations *wp_associations_new(void);
void wp_associations_free(WpAssociations *nouns);

/* A noun's number, from 0; it is added if new. Letter case and width make no difference. The word is valid
 * UTF-8. */
guint wp_associations_add_noun(WpAssociations *nouns, const char *word);
/* FALSE if the pair has another strength already. A pair that is never set has 0. */
gboolean wp_associations_set(WpAssociations *nouns, guint from, guint to, double strength);
/* After the last change. */
void wp_associations_finish(WpAssociations *nouns);

guint wp_associations_count(const WpAssociations *nouns);
const char *wp_associations_word(const WpAssociations *nouns, guint noun);
gboolean wp_associations_find(const WpAssociations *nouns, const char *word, guint *noun);
double wp_associations_strength(const WpAssociations *nouns, guint from, guint to);
/* Of WpAssociate: the others with a strength above 0, strongest first. */
const GArray *wp_associations_of(const WpAssociations *nouns, guint noun);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpAssociations, wp_associations_free)

/* 150 everyday nouns with generated strengths. Two are related by the themes that they share, and by chance.
 * It stands in for measured associations, and says nothing of people. */

WpAssociations *wp_associations_generate(guint32 seed);

typedef struct {
    guint count;
    guint nouns[WP_QUERY_CLUES];
} WpNounClues;

/* A CSV or TSV file with the columns from, to and strength. An error names the line. */
WpAssociations *wp_associations_read(const char *file, GError **error);

/* Nouns between commas; spaces part them too, unless they are within a noun. Those that the vocabulary lacks
 * are added to `missing` (of char *); without it, the first is an error. */
gboolean wp_noun_clues_read(const WpAssociations *nouns, const char *text, WpNounClues *clues,
                            GPtrArray *missing, GError **error);
