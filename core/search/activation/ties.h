/* core/search/activation/ties.h: the links that activation follows. Pages that the audience may not see, and
 * votes of too few visitors, count for nothing: not in a share, nor in the wear, nor against the allowance.
 */
#pragma once
#include "core/rank/suggest.h"

typedef enum {
    WP_TIE_WRITTEN,
    WP_TIE_ONWARD, /* readers go there, in one click or more */
    WP_TIE_OTHER,  /* they only come from there, or read or save both pages */
    WP_TIE_KINDS,
} WpTieKind;

/* Two pages may have several: a written link, a learned one, and being companions. */
typedef struct {
    WpPageId to;
    float share; /* of the page's activation; its shares sum to at most 1 */
    WpTieKind kind;
} WpTie;

typedef struct {
    const WpMap *map;
    const WpRankSettings *settings;
    const WpAudience *audience;
    gint64 allowance; /* falls by one for each link read; the caller stops reading when it is spent */
} WpTieReader;

typedef enum {
    WP_TIES_STRONG, /* by all evidence, those whose share is worth passing on */
    WP_TIES_ALL,    /* by all evidence */
    WP_TIES_DIRECT, /* written links and single clicks */
    WP_TIES_AHEAD,  /* where the page's readers get to later */
} WpTieChoice;

/* Appends a page's ties to an array of WpTie: the strongest thousand at most. */
void wp_ties_append(WpTieReader *reader, const WpPage *page, WpTieChoice choice, GArray *ties);

/* How many of the pages in `ids` (32 at most) the page's main content links to. */
guint wp_ties_count_cited(WpTieReader *reader, const WpPage *page, const WpPageId *ids, guint count);

/* The clicks that have led to the page, after evaporation. Unlike `arrivals`, it has none from hidden pages.
 */
double wp_ties_wear(WpTieReader *reader, const WpPage *page);
