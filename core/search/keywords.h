/* core/search/keywords.h: scores for a query's matches: by their words, by meaning, and by readers' choices.
 * docs/research/search.md has the weights, and how they were chosen. */
#pragma once
#include "core/search/results.h"

/* The best `most` matches as WpFound, best first. The best scores 1. */
GArray *wp_keyword_scores(const WpMap *map, const WpAudience *audience, const WpMatches *matches, guint most);

/* Gives a small score to pages that lack the words but are on the subject of those found. */
void wp_add_by_meaning(GArray *found, const WpMap *map, const WpAudience *audience);

/* Appends to `near`, as WpFound and nearest first, up to `most` (40 at most) pages that are close in meaning
 * to the best of the matches and not among them. They are of the best match's site, and their scores are
 * cosines, from 0.6 to 1. The matches may come in any order. */
void wp_find_near_in_meaning(const WpMap *map, const WpAudience *audience, const WpFound *matches,
                             guint count, guint most, GArray *near);

typedef struct {
    WpPageId page;  /* as it was when chosen: it may since have been merged or hidden */
    double weight;  /* 1 for a fresh choice that the reader stayed on, 0.1 for a bounce */
    guint visitors; /* an address counts once a day */
} WpChoice;

/* Raises the results that readers chose for the same words. `found` (WpFound) is best first, before and
 * after. A choice of a page that is not there has no effect. */
void wp_raise_chosen(GArray *found, const WpMap *map, const GArray *choices, guint min_visitors);
