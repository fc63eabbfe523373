/* core/map/links.h: what readers have taught of pages: the links that leave one, the pages that co-occur with
 * it, and the latest visits.
 * Threads: as the map. */
#pragma once
#include "core/url.h"

/* The pages that readers of one page go on to, or read in the same visit. A row keeps only its strongest, so
 * memory follows the pages and not the traffic. Weights are in the scale of the page's links, and evaporate
 * with them. */

#define WP_MOST_COOCCURRENCES 160 /* in a row */
#define WP_REMEMBERED_VOTERS 3

typedef struct {
    WpPageId to;
    float ahead; /* reached two to ten clicks later: more when far on, and most when the visit ends there */
    float together; /* visits or bookmark folders that hold both, weighted by reading time */
    guint16 visitors;
    guint16 voters[WP_REMEMBERED_VOTERS]; /* a few bits of the first two and the latest, so that each counts
                                             once */
} WpCooccurrence;

typedef struct {
    WpCooccurrence *items; /* ordered by `to` */
    guint16 count, capacity;
    float presence; /* visits or folders that hold the page itself */
} WpCooccurrences;

/* A pointer to a pair lasts until the row next gains one. */
WpCooccurrence *wp_cooccurrences_find(const WpCooccurrences *row, WpPageId to);
/* In a full row, those with fewer than `min_visitors` give way first. */
WpCooccurrence *wp_cooccurrences_ensure(WpCooccurrences *row, WpPageId to, guint min_visitors);

/* Once it has had to forget voters, only one who is known to be new counts. */
void wp_cooccurrence_note_voter(WpCooccurrence *pair, guint64 voter, gboolean is_known_new);

/* The learned links that leave one page.
 *
 * Evaporation does not touch old votes: each click that leaves the page makes later votes heavier, and
 * `scale` is the weight of a vote cast now. */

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
    WpCooccurrences cooccurrences;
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

/* The pages of the latest visits, for the `neighbours` method. */

#define WP_VISIT_PAGES 13
#define WP_VISITS_A_PAGE 127

typedef struct {
    guint32 number;
    guint32 voter;
    guint32 count;
    WpPageId pages[WP_VISIT_PAGES];
} WpVisit;

typedef struct WpVisits WpVisits;

WpVisits *wp_visits_new(void);
void wp_visits_free(WpVisits *visits);

/* Visits are numbered from 1, in the order in which they begin. A visit is not found by a page that its voter
 * repeats, so that nobody pushes the others' visits out. */
void wp_visits_add(WpVisits *visits, guint32 number, guint32 voter, WpPageId page, gboolean is_repeat);

/* Writes the latest visits that hold the page, and returns how many. */
guint wp_visits_holding(const WpVisits *visits, WpPageId page, const WpVisit *found[WP_VISITS_A_PAGE]);
