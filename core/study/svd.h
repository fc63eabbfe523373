/* core/study/svd.h: a randomised truncated singular value decomposition, A = U S V', by subspace iteration.
 * It is seeded, so one matrix always gives one result. Time is linear in the rows and cells. */
#pragma once
#include "core/stop.h"
#include "core/study/sparse.h"

/* The last sixteen or so serve to make the others exact, and are rough themselves. */
#define WP_SVD_WIDTH 80

typedef struct {
    float along[WP_SVD_WIDTH];
} WpCoordinates;

/* Gives U S, a row for each of the matrix's, and S, greatest first. Beyond the matrix's rank both are 0. */
WpCoordinates *wp_svd(const WpSparse *matrix, double values[WP_SVD_WIDTH], const WpStop *stop);
