/* core/study/lsi.h: latent semantic indexing: places pages in a space of few dimensions, in which those that
 * use words from the same company lie together. */
#pragma once
#include "core/map/study.h"
#include "core/stop.h"
#include "core/study/sparse.h"

/* A meaning for each row of the tf-idf matrix. */
WpMeaning *wp_find_meanings(const WpSparse *terms, const WpStop *stop);
