/* core/study/meaning.h: what the studies in a map say about pages, for ranking and search. Each answer comes
 * from the study that the audience may use, so hidden pages do not shape it.
 * Threads: these only read the map. */
#pragma once
#include "core/map/visibility.h"
#include "core/search/found.h"

/* NULL if the page has not been studied for this audience. */
const WpStudiedPage *wp_studied_page(const WpMap *map, const WpPage *page, const WpAudience *audience);

/* PageRank times the number of pages: 1 is average, and also the answer for a page not yet studied. */
double wp_authority_of(const WpMap *map, const WpPage *page, const WpAudience *audience);

/* From 0 for a destination towards 1 for an index, by HITS. An average page has 0.25, as has one not yet
 * studied; a site's general indexes have over 0.7. */
double wp_hubness_of(const WpMap *map, const WpPage *page, const WpAudience *audience);

/* Appends to `near`, as WpFound and nearest first, up to `most` pages that are close in meaning to the best
 * of the matches and not among them. They are of the best match's site, and their scores are cosines, from
 * 0.6 to 1. The matches may come in any order. */
void wp_find_near_in_meaning(const WpMap *map, const WpAudience *audience, const WpFound *matches,
                             guint count, guint most, GArray *near);
