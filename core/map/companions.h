/* core/map/companions.h: the pages that readers of one page go on to, or read in the same visit. A row keeps
 * only its strongest, so memory follows the pages and not the traffic. Weights are in the scale of the
 * page's links, and evaporate with them. */
#pragma once
#include "core/ids.h"

#define WP_REMEMBERED_VOTERS 3

typedef struct {
    WpPageId to;
    float ahead; /* reached two to ten clicks later: more when far on, and most when the visit ends there */
    float together; /* visits or bookmark folders that hold both, weighted by reading time */
    guint16 visitors;
    guint16 voters[WP_REMEMBERED_VOTERS]; /* a few bits of the first two and the latest, so that each counts
                                             once */
} WpCompanion;

typedef struct {
    WpCompanion *items; /* ordered by `to` */
    guint16 count, capacity;
    float presence; /* visits or folders that hold the page itself */
} WpCompanions;

/* A pointer to a companion lasts until the row next gains one. */
WpCompanion *wp_companions_find(const WpCompanions *row, WpPageId to);
/* In a full row, those with fewer than `min_visitors` give way first. */
WpCompanion *wp_companions_ensure(WpCompanions *row, WpPageId to, guint min_visitors);

/* Once it has had to forget voters, only one who is known to be new counts. */
void wp_companion_note_voter(WpCompanion *companion, guint64 voter, gboolean is_known_new);
void wp_companions_divide(WpCompanions *row, float divisor);
