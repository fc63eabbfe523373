#include "core/study/sparse.h"

#include <stdlib.h>

#include "core/arrays.h"

WpSparse *wp_sparse_new(guint columns) {
    WpSparse *matrix = g_new0(WpSparse, 1);
    matrix->columns = columns;
    matrix->starts = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(guint32)), 1);
    matrix->cells = g_array_sized_new(FALSE, FALSE, sizeof(WpCell), 1);
    return matrix;
}

void wp_sparse_free(WpSparse *matrix) {
    g_array_unref(matrix->starts);
    g_array_unref(matrix->cells);
    g_free(matrix);
}

void wp_sparse_add(WpSparse *matrix, guint32 column, float value) {
    WpCell cell = {column, value};
    g_array_append_val(matrix->cells, cell);
    matrix->columns = MAX(matrix->columns, column + 1);
}

void wp_sparse_end_row(WpSparse *matrix) {
    g_array_append_val(matrix->starts, matrix->cells->len);
    matrix->rows++;
}

WpSparse *wp_sparse_transpose(const WpSparse *matrix, guint most) {
    g_autofree guint32 *counts = g_new0(guint32, matrix->columns + 1);
    for (guint i = 0; i < matrix->cells->len; i++)
        counts[g_array_index(matrix->cells, WpCell, i).column]++;
    WpSparse *turned = wp_sparse_new(matrix->rows);
    turned->rows = matrix->columns;
    guint32 end = 0;
    for (guint column = 0; column < matrix->columns; column++) {
        end += MIN(counts[column], most);
        g_array_append_val(turned->starts, end);
        counts[column] = 0;
    }
    g_array_set_size(turned->cells, end);
    for (guint32 i = 0; i < matrix->rows; i++) {
        WpRow row = wp_sparse_row(matrix, i);
        for (const WpCell *cell = row.cells; cell < row.cells + row.count; cell++) {
            WpRow into = wp_sparse_row(turned, cell->column);
            counts[cell->column] =
                wp_cells_offer(into.cells, counts[cell->column], into.count, (WpCell){i, cell->value});
        }
    }
    return turned;
}

static int greatest_first(const void *left, const void *right) {
    const WpCell *a = left;
    const WpCell *b = right;
    return a->value != b->value ? WP_COMPARE(b->value, a->value) : WP_COMPARE(a->column, b->column);
}

void wp_cells_sort(WpCell *cells, guint count) {
    qsort(cells, count, sizeof *cells, greatest_first);
}

guint wp_cells_offer(WpCell *best, guint count, guint room, WpCell cell) {
    if (count == room && cell.value <= best[room - 1].value)
        return count;
    guint place = count < room ? count++ : room - 1;
    for (; place > 0 && best[place - 1].value < cell.value; place--)
        best[place] = best[place - 1];
    best[place] = cell;
    return count;
}
