/* core/experiments/nouns/vocabulary.h: 150 everyday nouns with generated strengths. Two are related by the
 * themes that they share, and by chance. It stands in for measured associations, and says nothing of people.
 */
#pragma once
#include "core/experiments/nouns/associations.h"

WpAssociations *wp_associations_generate(guint32 seed);
