/* core/study/analysis.h: a whole study of one graph (PageRank, HITS, meanings and related pages), and when
 * one is due.
 * Threads: a study touches nothing but its arguments. */
#pragma once
#include "core/progress.h"
#include "core/study/graph.h"

/* PageRank and HITS. `links` is square, with a row of positive weights for the links that leave each page.
 * Each result has a place for every page, and sums to 1. */

/* With a damping of 0.85. A page without links leads to every page alike. */
void wp_pagerank(const WpSparse *links, double *ranks, const WpStop *stop);

/* Without any link, both are all zero. */
void wp_hits(const WpSparse *links, double *hubs, double *authorities, const WpStop *stop);

/* The graph has taken all its links, and `terms` is from wp_weigh_terms. NULL if stopped. The caller sets
 * `made_at`. */
WpStudy *wp_study_graph(const WpGraph *graph, const WpSparse *terms, const WpStop *stop);

/* Whether the pages, or who may see them, have changed since the site's study. */
gboolean wp_study_is_outdated(const WpMapSite *site, WpVisibility clearance);

/* That, or readers have taught enough since to move the ranks. `now` is in Unix seconds. */
gboolean wp_study_is_due(const WpMapSite *site, WpVisibility clearance, gint64 now);
