#include "core/study/lsi.h"

#include <math.h>

#include "core/study/svd.h"

#define PAGES_A_DIMENSION 3
/* A dimension is a topic if it explains this much more than an average page does by itself. */
#define TOPIC_MARGIN 1.15
/* A page that the space tells less of than this, beside an average page, is not stretched to full length:
 * its direction is mostly chance. */
#define FULL_LENGTH 0.6
#define FEW_PAGES 30
#define NEAR 0.6
#define LEAST_LIKENESS 0.1

/* On a small site, further dimensions would part the very pages that the first ones bring together. */
static guint count_topics(const WpSparse *terms, const double *values) {
    double squares = 0;
    for (guint i = 0; i < terms->cells->len; i++)
        squares += pow(g_array_index(terms->cells, WpCell, i).value, 2);
    guint most = MIN(WP_DIMENSIONS, (terms->rows + PAGES_A_DIMENSION - 1) / PAGES_A_DIMENSION);
    guint topics = 0;
    while (topics < most && values[topics] * values[topics] * terms->rows > TOPIC_MARGIN * squares)
        topics++;
    return topics > 1 || terms->rows <= FEW_PAGES ? topics
                                                  : 0; /* along one dimension, all pages lie the same way */
}

static double length_of(const WpCoordinates *place, guint dimensions) {
    double squares = 0;
    for (guint i = 0; i < dimensions; i++)
        squares += (double)place->along[i] * place->along[i];
    return sqrt(squares);
}

static double likeness(WpRow one, WpRow other) {
    double sum = 0;
    for (guint i = 0; i < one.count; i++)
        for (guint j = 0; j < other.count; j++)
            sum +=
                one.cells[i].column == other.cells[j].column ? one.cells[i].value * other.cells[j].value : 0;
    return sum;
}

/* In a few dimensions, pages also lie together by chance. One keeps its place only if it shares words with
 * those that lie there too. */
static void drop_chance_places(const WpSparse *terms, WpMeaning *meanings) {
    gboolean is_chance[FEW_PAGES] = {0};
    for (guint page = 0; page < terms->rows; page++) {
        double excess = 0;
        for (guint other = 0; other < terms->rows; other++)
            if (other != page && wp_meanings_cosine(&meanings[page], &meanings[other]) > NEAR)
                excess += likeness(wp_sparse_row(terms, page), wp_sparse_row(terms, other)) - LEAST_LIKENESS;
        is_chance[page] = excess < 0;
    }
    for (guint page = 0; page < terms->rows; page++)
        if (is_chance[page])
            meanings[page] = (WpMeaning){0};
}

WpMeaning *wp_find_meanings(const WpSparse *terms, const WpStop *stop) {
    WpMeaning *meanings = g_new0(WpMeaning, terms->rows + 1);
    if (terms->cells->len == 0)
        return meanings;
    double values[WP_SVD_WIDTH];
    g_autofree WpCoordinates *places = wp_svd(terms, values, stop);
    guint topics = count_topics(terms, values);
    double mean_length = 0;
    for (guint page = 0; page < terms->rows; page++)
        mean_length += length_of(&places[page], topics) / terms->rows;
    for (guint page = 0; mean_length > 0 && page < terms->rows; page++) {
        double length = fmax(length_of(&places[page], topics), FULL_LENGTH * mean_length);
        for (guint i = 0; i < topics; i++)
            meanings[page].along[i] = (gint8)lround(places[page].along[i] / length * WP_UNIT_LENGTH);
    }
    if (terms->rows <= FEW_PAGES)
        drop_chance_places(terms, meanings);
    return meanings;
}
