#include "core/map/companions.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#define KEPT 128
/* Newcomers get this much room in which to prove themselves before the weakest are dropped. */
#define ON_TRIAL 32

static guint place_of(const WpCompanions *row, WpPageId to) {
    guint low = 0;
    for (guint left = row->count; left > 0; left /= 2)
        if (row->items[low + left / 2].to < to)
            low += left - left / 2;
    return low;
}

WpCompanion *wp_companions_find(const WpCompanions *row, WpPageId to) {
    guint place = place_of(row, to);
    return place < row->count && row->items[place].to == to ? &row->items[place] : NULL;
}

static int weakest_first(const void *left, const void *right) {
    return (*(const float *)left > *(const float *)right) - (*(const float *)left < *(const float *)right);
}

/* Rises with the weight, but is negative while the visitors are too few. */
static float standing(const WpCompanion *companion, guint min_visitors) {
    float weight = companion->ahead + companion->together;
    return companion->visitors >= min_visitors ? weight : -1 / (weight + FLT_EPSILON);
}

static void drop_weakest(WpCompanions *row, guint min_visitors) {
    float weights[KEPT + ON_TRIAL];
    for (guint i = 0; i < row->count; i++)
        weights[i] = standing(&row->items[i], min_visitors);
    qsort(weights, row->count, sizeof *weights, weakest_first);
    float bar = weights[ON_TRIAL - 1];
    guint ties_to_drop = 0;
    for (guint i = 0; i < ON_TRIAL; i++)
        ties_to_drop += weights[i] == bar;
    guint kept = 0;
    for (guint i = 0; i < row->count; i++) {
        float weight = standing(&row->items[i], min_visitors);
        if (weight == bar && ties_to_drop > 0)
            ties_to_drop--;
        else if (weight >= bar)
            row->items[kept++] = row->items[i];
    }
    row->count = (guint16)kept;
}

WpCompanion *wp_companions_ensure(WpCompanions *row, WpPageId to, guint min_visitors) {
    guint place = place_of(row, to);
    if (place < row->count && row->items[place].to == to)
        return &row->items[place];
    if (row->count == KEPT + ON_TRIAL) {
        drop_weakest(row, min_visitors);
        place = place_of(row, to);
    }
    if (row->count == row->capacity) {
        row->capacity = (guint16)MIN(row->capacity + row->capacity / 2 + 4, KEPT + ON_TRIAL);
        row->items = g_renew(WpCompanion, row->items, row->capacity);
    }
    WpCompanion *companion = &row->items[place];
    memmove(companion + 1, companion, (row->count++ - place) * sizeof *companion);
    *companion = (WpCompanion){.to = to};
    return companion;
}

void wp_companion_note_voter(WpCompanion *companion, guint64 voter, gboolean is_known_new) {
    guint16 tag = (guint16)(voter ^ voter >> 32);
    tag += tag == 0;
    for (int i = 0; i < WP_REMEMBERED_VOTERS; i++)
        if (companion->voters[i] == tag)
            return;
    if (companion->visitors >= WP_REMEMBERED_VOTERS && !is_known_new)
        return;
    companion->voters[MIN(companion->visitors, WP_REMEMBERED_VOTERS - 1)] = tag;
    companion->visitors += companion->visitors < G_MAXUINT16;
}

void wp_companions_divide(WpCompanions *row, float divisor) {
    row->presence /= divisor;
    for (guint i = 0; i < row->count; i++) {
        row->items[i].ahead /= divisor;
        row->items[i].together /= divisor;
    }
}
