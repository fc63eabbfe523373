/* core/insight/topics/linkage.h: one level of clustering, by average-linkage cosine distance. */
#pragma once
#include "core/study/sparse.h"

/* Merges nodes whose rows of `ties` are alike until `wanted` clusters are left, or no more can merge. `sizes`
 * has the pages in each node. Sets each node's cluster, numbered from 0, and returns how many there are. */
guint wp_link_by_average(const WpSparse *ties, const guint32 *sizes, guint wanted, guint32 *cluster_of);
