/* core/search/choices.h: raises the results that readers chose for the same words. */
#pragma once
#include "core/search/found.h"

typedef struct {
    WpPageId page;  /* as it was when chosen: it may since have been merged or hidden */
    double weight;  /* 1 for a fresh choice that the reader stayed on, 0.1 for a bounce */
    guint visitors; /* an address counts once a day */
} WpChoice;

/* `found` (WpFound) is best first, before and after. A choice of a page that is not there has no effect. */
void wp_raise_chosen(GArray *found, const WpMap *map, const GArray *choices, guint min_visitors);
