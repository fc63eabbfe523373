/* core/search/keywords.h: how well each match answers the query. docs/search.md has the weights, and how they
 * were chosen. */
#pragma once
#include "core/search/found.h"
#include "core/search/matches.h"

/* The best `most` matches as WpFound, best first. The best scores 1. */
GArray *wp_keyword_scores(const WpMap *map, const WpAudience *audience, const WpMatches *matches, guint most);

/* Gives a small score to pages that lack the words but are on the subject of those found. */
void wp_add_by_meaning(GArray *found, const WpMap *map, const WpAudience *audience);
