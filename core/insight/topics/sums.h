/* core/insight/topics/sums.h: one sparse row being added up, at a cost that follows its cells. */
#pragma once
#include "core/study/sparse.h"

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
