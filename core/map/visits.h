/* core/map/visits.h: the pages of the latest visits, for the `neighbours` method.
 * Threads: as the map. */
#pragma once
#include "core/ids.h"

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
