/* cli/simulate/nouns/reading.h: associations from a table, and nouns as people type them. */
#pragma once
#include "core/experiments/nouns/arms.h"

/* A CSV or TSV file with the columns from, to and strength. An error names the line. */
WpAssociations *wp_associations_read(const char *file, GError **error);

/* Nouns between commas; spaces part them too, unless they are within a noun. Those that the vocabulary lacks
 * are added to `missing` (of char *); without it, the first is an error. */
gboolean wp_noun_clues_read(const WpAssociations *nouns, const char *text, WpNounClues *clues,
                            GPtrArray *missing, GError **error);
