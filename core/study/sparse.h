/* core/study/sparse.h: a matrix that is mostly zeros, by rows: links between pages, or words in pages. */
#pragma once
#include <glib.h>

typedef struct {
    guint32 column;
    float value;
} WpCell;

typedef struct {
    guint rows, columns;
    GArray *starts; /* guint32: where each row's cells begin, and where the last one's end */
    GArray *cells;
} WpSparse;

typedef struct {
    WpCell *cells;
    guint count;
} WpRow;

WpSparse *wp_sparse_new(guint columns);
void wp_sparse_free(WpSparse *matrix);

/* Cells go into the row being made, each column at most once, and widen the matrix if need be. */
void wp_sparse_add(WpSparse *matrix, guint32 column, float value);
void wp_sparse_end_row(WpSparse *matrix);

static inline WpRow wp_sparse_row(const WpSparse *matrix, guint row) {
    const guint32 *start = &g_array_index(matrix->starts, guint32, row);
    return (WpRow){&g_array_index(matrix->cells, WpCell, *start), start[1] - start[0]};
}

/* Each new row keeps its `most` greatest cells, greatest first. */
WpSparse *wp_sparse_transpose(const WpSparse *matrix, guint most);

/* Greatest first, and equal ones by column. */
void wp_cells_sort(WpCell *cells, guint count);
/* Puts a cell among the `room` greatest, of which there are `count` so far. Returns the new count. */
guint wp_cells_offer(WpCell *best, guint count, guint room, WpCell cell);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpSparse, wp_sparse_free)

/* One sparse row being added up, at a cost that follows its cells. */

typedef struct {
    float *values;    /* by column */
    guint32 *columns; /* those with a value */
    guint count;
} WpSums;

static inline WpSums wp_sums_new(guint columns) {
    return (WpSums){g_new0(float, columns + 1), g_new0(guint32, columns + 1), 0};
}

static inline void wp_sums_clear(WpSums *sums) {
    g_free(sums->values);
    g_free(sums->columns);
}

/* `value` is not below 0. */
static inline void wp_sums_add(WpSums *sums, guint32 column, float value) {
    sums->columns[sums->count] = column;
    sums->count += (sums->values[column] == 0) & (value > 0);
    sums->values[column] += value;
}

/* Takes the cells out one by one, which leaves the row ready for use again. */
static inline gboolean wp_sums_take(WpSums *sums, WpCell *cell) {
    if (sums->count == 0)
        return FALSE;
    guint32 column = sums->columns[--sums->count];
    *cell = (WpCell){column, sums->values[column]};
    sums->values[column] = 0;
    return TRUE;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpSums, wp_sums_clear)
