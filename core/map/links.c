#include "core/map/links.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Newcomers get this much room in which to prove themselves before the weakest are dropped. */
#define ON_TRIAL 32

static guint place_in_row(const WpCooccurrences *row, WpPageId to) {
    guint low = 0;
    for (guint left = row->count; left > 0; left /= 2)
        if (row->items[low + left / 2].to < to)
            low += left - left / 2;
    return low;
}

WpCooccurrence *wp_cooccurrences_find(const WpCooccurrences *row, WpPageId to) {
    guint place = place_in_row(row, to);
    return place < row->count && row->items[place].to == to ? &row->items[place] : NULL;
}

/* Rises with the weight, but is negative while the visitors are too few. */
static float merit(const WpCooccurrence *pair, guint min_visitors) {
    float weight = pair->ahead + pair->together;
    return pair->visitors >= min_visitors ? weight : -1 / (weight + FLT_EPSILON);
}

/* The lowest merits, rising. Sorting all of a row took a tenth of an import's time. */
static void find_weakest(const WpCooccurrences *row, guint min_visitors, float weakest[ON_TRIAL]) {
    for (guint i = 0; i < ON_TRIAL; i++)
        weakest[i] = INFINITY;
    for (guint i = 0; i < row->count; i++) {
        float weight = merit(&row->items[i], min_visitors);
        if (weight >= weakest[ON_TRIAL - 1])
            continue;
        guint place = ON_TRIAL - 1;
        for (; place > 0 && weakest[place - 1] > weight; place--)
            weakest[place] = weakest[place - 1];
        weakest[place] = weight;
    }
}

static void drop_weakest(WpCooccurrences *row, guint min_visitors) {
    float weights[ON_TRIAL];
    find_weakest(row, min_visitors, weights);
    float bar = weights[ON_TRIAL - 1];
    guint ties_to_drop = 0;
    for (guint i = 0; i < ON_TRIAL; i++)
        ties_to_drop += weights[i] == bar;
    guint kept = 0;
    for (guint i = 0; i < row->count; i++) {
        float weight = merit(&row->items[i], min_visitors);
        if (weight == bar && ties_to_drop > 0)
            ties_to_drop--;
        else if (weight >= bar)
            row->items[kept++] = row->items[i];
    }
    row->count = (guint16)kept;
}

WpCooccurrence *wp_cooccurrences_ensure(WpCooccurrences *row, WpPageId to, guint min_visitors) {
    guint place = place_in_row(row, to);
    if (place < row->count && row->items[place].to == to)
        return &row->items[place];
    if (row->count == WP_MOST_COOCCURRENCES) {
        drop_weakest(row, min_visitors);
        place = place_in_row(row, to);
    }
    if (row->count == row->capacity) {
        row->capacity = (guint16)MIN(row->capacity + row->capacity / 2 + 4, WP_MOST_COOCCURRENCES);
        row->items = g_renew(WpCooccurrence, row->items, row->capacity);
    }
    WpCooccurrence *pair = &row->items[place];
    memmove(pair + 1, pair, (row->count++ - place) * sizeof *pair);
    *pair = (WpCooccurrence){.to = to};
    return pair;
}

void wp_cooccurrence_note_voter(WpCooccurrence *pair, guint64 voter, gboolean is_known_new) {
    guint16 tag = (guint16)(voter ^ voter >> 32);
    tag += tag == 0;
    for (int i = 0; i < WP_REMEMBERED_VOTERS; i++)
        if (pair->voters[i] == tag)
            return;
    if (pair->visitors >= WP_REMEMBERED_VOTERS && !is_known_new)
        return;
    pair->voters[MIN(pair->visitors, WP_REMEMBERED_VOTERS - 1)] = tag;
    pair->visitors += pair->visitors < G_MAXUINT16;
}

static void divide_cooccurrences(WpCooccurrences *row, float divisor) {
    row->presence /= divisor;
    for (guint i = 0; i < row->count; i++) {
        row->items[i].ahead /= divisor;
        row->items[i].together /= divisor;
    }
}

/* Keeps strengths far inside a float's range. */
#define MAX_SCALE 1e6

static guint place_of(const WpLinks *links, WpPageId to) {
    guint low = 0;
    guint high = links->count;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (links->items[middle].to < to)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

WpLink *wp_links_find(const WpLinks *links, WpPageId to) {
    guint place = place_of(links, to);
    return place < links->count && links->items[place].to == to ? &links->items[place] : NULL;
}

WpLink *wp_links_insert(WpLinks *links, WpPageId to) {
    guint place = place_of(links, to);
    if (links->count == links->capacity) {
        links->capacity += links->capacity / 4 + 2;
        links->items = g_renew(WpLink, links->items, links->capacity);
    }
    WpLink *link = &links->items[place];
    memmove(link + 1, link, (links->count++ - place) * sizeof *link);
    *link = (WpLink){.to = to};
    return link;
}

void wp_links_remove(WpLinks *links, WpLink *link) {
    links->count--;
    memmove(link, link + 1, (gsize)(links->items + links->count - link) * sizeof *link);
}

void wp_links_remove_weakest(WpLinks *links, const WpBonuses *bonuses, guint min_visitors) {
    WpLink *weakest[2] = {NULL, NULL}; /* by whether it has enough visitors */
    double lowest[2] = {INFINITY, INFINITY};
    for (guint i = 0; i < links->count; i++) {
        double weight = wp_link_weight(links, &links->items[i], bonuses);
        int counts = links->items[i].visitors >= min_visitors;
        if (weight < lowest[counts]) {
            lowest[counts] = weight;
            weakest[counts] = &links->items[i];
        }
    }
    if (weakest[0] || weakest[1])
        wp_links_remove(links, weakest[0] ? weakest[0] : weakest[1]);
}

void wp_links_clear(WpLinks *links) {
    g_free(links->items);
    g_free(links->cooccurrences.items);
    *links = (WpLinks){.scale = 1};
}

void wp_links_evaporate(WpLinks *links, guint half_life) {
    links->clicks++;
    if (half_life == 0)
        return;
    links->scale *= exp2(1.0 / half_life);
    if (links->scale < MAX_SCALE)
        return;
    for (guint i = 0; i < links->count; i++)
        for (int rule = 0; rule < WP_RULE_COUNT; rule++)
            links->items[i].strength[rule] /= (float)links->scale;
    divide_cooccurrences(&links->cooccurrences, (float)links->scale);
    links->scale = 1;
}

#define KEPT_VISITS 65536

typedef struct {
    guint32 added;
    guint32 numbers[WP_VISITS_A_PAGE];
} Holders;

struct WpVisits {
    GHashTable *holders; /* by page */
    WpVisit ring[KEPT_VISITS];
};

WpVisits *wp_visits_new(void) {
    WpVisits *visits = g_new0(WpVisits, 1);
    visits->holders = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return visits;
}

void wp_visits_free(WpVisits *visits) {
    g_hash_table_unref(visits->holders);
    g_free(visits);
}

void wp_visits_add(WpVisits *visits, guint32 number, guint32 voter, WpPageId page, gboolean is_repeat) {
    WpVisit *visit = &visits->ring[number % KEPT_VISITS];
    if (visit->number < number)
        *visit = (WpVisit){.number = number, .voter = voter};
    if (visit->number != number || visit->count == WP_VISIT_PAGES)
        return;
    visit->pages[visit->count++] = page;
    if (is_repeat)
        return;
    Holders *holders = g_hash_table_lookup(visits->holders, GUINT_TO_POINTER(page));
    if (!holders)
        g_hash_table_insert(visits->holders, GUINT_TO_POINTER(page), holders = g_new0(Holders, 1));
    holders->numbers[holders->added++ % WP_VISITS_A_PAGE] = number;
}

guint wp_visits_holding(const WpVisits *visits, WpPageId page, const WpVisit *found[WP_VISITS_A_PAGE]) {
    const Holders *holders = g_hash_table_lookup(visits->holders, GUINT_TO_POINTER(page));
    guint count = 0;
    for (guint i = 0; holders && i < MIN(holders->added, WP_VISITS_A_PAGE); i++) {
        const WpVisit *visit = &visits->ring[holders->numbers[i] % KEPT_VISITS];
        if (visit->number == holders->numbers[i])
            found[count++] = visit;
    }
    return count;
}
