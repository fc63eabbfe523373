/* core/study/authority.h: PageRank and HITS. `links` is square, with a row of positive weights for the links
 * that leave each page. Each result has a place for every page, and sums to 1. */
#pragma once
#include "core/stop.h"
#include "core/study/sparse.h"

/* With a damping of 0.85. A page without links leads to every page alike. */
void wp_pagerank(const WpSparse *links, double *ranks, const WpStop *stop);

/* Without any link, both are all zero. */
void wp_hits(const WpSparse *links, double *hubs, double *authorities, const WpStop *stop);

/* From 0 to 1, for scores that are 1 on average. A page that is little of either counts as no hub. */
static inline double wp_hubness(double hub, double authority) {
    return hub / (hub + authority + 2);
}
