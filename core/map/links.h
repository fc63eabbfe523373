/* core/map/links.h: the learned links that leave one page.
 *
 * Evaporation does not touch old votes: each click that leaves the page makes later votes heavier, and
 * `scale` is the weight of a vote cast now. */
#pragma once
#include "core/map/companions.h"

typedef enum {
    WP_RULE_FREQUENCY,
    WP_RULE_TRANSITIVITY,
    WP_RULE_SYMMETRY,
    WP_RULE_COUNT,
} WpRule;

typedef struct {
    WpPageId to;
    float strength[WP_RULE_COUNT]; /* votes after evaporation and reading time, times the row's scale */
    guint32 votes[WP_RULE_COUNT];  /* plain counts */
    guint32 visitors : 30;         /* an address is one a day */
    guint32 written : 1;           /* the page's authors wrote this link too */
    guint32 in_main : 1;           /* and in its main content */
} WpLink;

typedef struct {
    WpLink *items; /* ordered by `to` */
    guint32 count, capacity;
    guint32 clicks; /* rises with each that evaporates the page's votes */
    double scale;
    WpCompanions companions;
} WpLinks;

typedef struct {
    double of[WP_RULE_COUNT];
} WpBonuses;

/* A pointer to a link lasts until the row next gains or loses one. */
WpLink *wp_links_find(const WpLinks *links, WpPageId to);
WpLink *wp_links_insert(WpLinks *links, WpPageId to);
void wp_links_remove(WpLinks *links, WpLink *link);
/* Of those with fewer than `min_visitors`, if there are any. */
void wp_links_remove_weakest(WpLinks *links, const WpBonuses *bonuses, guint min_visitors);
void wp_links_clear(WpLinks *links);

/* Counts one click leaving the page. A half-life of 0 keeps everything. */
void wp_links_evaporate(WpLinks *links, guint half_life);

static inline double wp_link_weight(const WpLinks *links, const WpLink *link, const WpBonuses *bonuses) {
    double weight = 0;
    for (int rule = 0; rule < WP_RULE_COUNT; rule++)
        weight += bonuses->of[rule] * link->strength[rule];
    return weight / links->scale;
}
