#include "core/study/authority.h"

#include <math.h>

#define DAMPING 0.85
#define MOST_ROUNDS 100
#define SETTLED 1e-8

static void fill(double *values, guint count, double value) {
    for (guint i = 0; i < count; i++)
        values[i] = value;
}

/* Takes `next`, scaled to sum to 1, as the values. Returns how far they moved in all. */
static double advance(double *values, const double *next, guint count) {
    double sum = 0;
    for (guint i = 0; i < count; i++)
        sum += next[i];
    double moved = 0;
    for (guint i = 0; i < count; i++) {
        double value = sum > 0 ? next[i] / sum : 0;
        moved += fabs(value - values[i]);
        values[i] = value;
    }
    return moved;
}

static void pour(WpRow row, double amount, double *into) {
    for (guint i = 0; i < row.count; i++)
        into[row.cells[i].column] += amount * row.cells[i].value;
}

static double weigh(WpRow row, const double *values) {
    double sum = 0;
    for (guint i = 0; i < row.count; i++)
        sum += (values ? values[row.cells[i].column] : 1) * row.cells[i].value;
    return sum;
}

void wp_pagerank(const WpSparse *links, double *ranks, const WpStop *stop) {
    guint pages = links->rows;
    if (pages == 0)
        return;
    g_autofree double *next = g_new0(double, pages);
    g_autofree double *totals = g_new0(double, pages);
    for (guint page = 0; page < pages; page++)
        totals[page] = weigh(wp_sparse_row(links, page), NULL);
    fill(ranks, pages, 1.0 / pages);
    for (int round = 0; round < MOST_ROUNDS && !wp_is_stopped(stop); round++) {
        double stranded = 0;
        for (guint page = 0; page < pages; page++)
            stranded += totals[page] > 0 ? 0 : ranks[page];
        fill(next, pages, (1 - DAMPING + DAMPING * stranded) / pages);
        for (guint page = 0; page < pages; page++)
            if (totals[page] > 0)
                pour(wp_sparse_row(links, page), DAMPING * ranks[page] / totals[page], next);
        if (advance(ranks, next, pages) < SETTLED)
            break;
    }
}

void wp_hits(const WpSparse *links, double *hubs, double *authorities, const WpStop *stop) {
    guint pages = links->rows;
    if (pages == 0)
        return;
    g_autofree double *next = g_new0(double, pages);
    fill(hubs, pages, 1.0 / pages);
    fill(authorities, pages, 0);
    for (int round = 0; round < MOST_ROUNDS && !wp_is_stopped(stop); round++) {
        fill(next, pages, 0);
        for (guint page = 0; page < pages; page++)
            pour(wp_sparse_row(links, page), hubs[page], next);
        advance(authorities, next, pages);
        for (guint page = 0; page < pages; page++)
            next[page] = weigh(wp_sparse_row(links, page), authorities);
        if (advance(hubs, next, pages) < SETTLED)
            break;
    }
}
