/* LAPACK gets only the small square problems. The tall products are loops of a fixed width, which the
 * compiler turns into vector code, and which can stop half way; the reference BLAS does neither. */
#include "core/study/svd.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

#define WIDTH WP_SVD_WIDTH
#define BAND 16 /* dimensions that pass through the sparse matrix together: one cache line */
#define ROUNDS 4
#define SEED 1999
/* Of the greatest eigenvalue: below these shares there is only rounding. */
#define LEAST_OF_GRAM 1e-10
#define LEAST_OF_RESULT 1e-6

typedef struct {
    double at[WIDTH][WIDTH];
} Square;

typedef struct {
    float along[BAND];
} Band;

static inline void add_scaled(float *restrict sum, const float *restrict band, float factor) {
    for (int i = 0; i < BAND; i++)
        sum[i] += factor * band[i];
}

/* result = A A' basis */
static void pass_through(const WpSparse *matrix, const WpCoordinates *basis, WpCoordinates *result,
                         const WpStop *stop) {
    memset(result, 0, matrix->rows * sizeof *result);
    for (int first = 0; first < WIDTH && !wp_is_stopped(stop); first += BAND) {
        g_autofree Band *columns = g_new0(Band, matrix->columns + 1);
        for (guint i = 0; i < matrix->rows; i++) {
            WpRow row = wp_sparse_row(matrix, i);
            for (const WpCell *cell = row.cells; cell < row.cells + row.count; cell++)
                add_scaled(columns[cell->column].along, basis[i].along + first, cell->value);
        }
        for (guint i = 0; i < matrix->rows; i++) {
            WpRow row = wp_sparse_row(matrix, i);
            for (const WpCell *cell = row.cells; cell < row.cells + row.count; cell++)
                add_scaled(result[i].along + first, columns[cell->column].along, cell->value);
        }
    }
}

/* The eigenvectors of left' right, which is symmetric, as rows; and its eigenvalues. Both go from the
 * greatest down, and are 0 below `least_share` of it, or if LAPACK fails. */
static Square *decompose(const WpCoordinates *left, const WpCoordinates *right, guint rows,
                         double least_share, double values[WIDTH], const WpStop *stop) {
    g_autofree Square *product = g_new0(Square, 1);
    for (guint row = 0; row < rows && !wp_is_stopped(stop); row++)
        for (int i = 0; i < WIDTH; i++)
            for (int j = 0; j < WIDTH; j++)
                product->at[i][j] += (double)left[row].along[i] * right[row].along[j];
    double rising[WIDTH];
    double work[3 * WIDTH];
    gboolean ok = LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'V', 'U', WIDTH, &product->at[0][0], WIDTH, rising,
                                     work, G_N_ELEMENTS(work)) == 0;
    Square *vectors = g_new0(Square, 1);
    for (int i = 0; i < WIDTH; i++) {
        int from = WIDTH - 1 - i;
        values[i] = ok && rising[from] > MAX(0, least_share * rising[WIDTH - 1]) ? rising[from] : 0;
        memcpy(vectors->at[i], product->at[from], sizeof vectors->at[i]);
    }
    return vectors;
}

/* Gives each row in terms of the eigenvectors, each scaled by its eigenvalue to this power. */
static void turn(WpCoordinates *rows, guint count, const Square *vectors, const double values[WIDTH],
                 double power, const WpStop *stop) {
    g_autofree Square *factors = g_new0(Square, 1);
    for (int i = 0; i < WIDTH && values[i] > 0; i++) {
        double scale = pow(values[i], power);
        for (int j = 0; j < WIDTH; j++)
            factors->at[j][i] = vectors->at[i][j] * scale;
    }
    for (guint row = 0; row < count && !wp_is_stopped(stop); row++) {
        double sums[WIDTH] = {0};
        for (int j = 0; j < WIDTH; j++)
            for (int i = 0; i < WIDTH; i++)
                sums[i] += rows[row].along[j] * factors->at[j][i];
        for (int i = 0; i < WIDTH; i++)
            rows[row].along[i] = (float)sums[i];
    }
}

static void orthonormalise(WpCoordinates *rows, guint count, const WpStop *stop) {
    double values[WIDTH];
    g_autofree Square *vectors = decompose(rows, rows, count, LEAST_OF_GRAM, values, stop);
    turn(rows, count, vectors, values, -0.5, stop);
}

WpCoordinates *wp_svd(const WpSparse *matrix, double values[WP_SVD_WIDTH], const WpStop *stop) {
    WpCoordinates *basis = g_new0(WpCoordinates, matrix->rows + 1);
    g_autofree WpCoordinates *image = g_new0(WpCoordinates, matrix->rows + 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (guint row = 0; row < matrix->rows; row++)
        for (int i = 0; i < WIDTH; i++)
            basis[row].along[i] = (float)g_rand_double_range(random, -1, 1);
    for (int round = 0; round < ROUNDS; round++) {
        pass_through(matrix, basis, image, stop);
        memcpy(basis, image, matrix->rows * sizeof *basis);
        orthonormalise(basis, matrix->rows, stop);
    }
    pass_through(matrix, basis, image, stop);
    g_autofree Square *vectors = decompose(basis, image, matrix->rows, LEAST_OF_RESULT, values, stop);
    turn(basis, matrix->rows, vectors, values, 0.5, stop);
    for (int i = 0; i < WIDTH; i++)
        values[i] = sqrt(values[i]);
    return basis;
}
