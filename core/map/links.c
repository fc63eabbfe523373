#include "core/map/links.h"

#include <math.h>
#include <string.h>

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
    g_free(links->companions.items);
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
    wp_companions_divide(&links->companions, (float)links->scale);
    links->scale = 1;
}
