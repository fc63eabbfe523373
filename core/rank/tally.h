/* core/rank/tally.h: sums of evidence for the candidates of one list, in fixed memory on the stack. */
#pragma once
#include <string.h>

#include "core/map/map.h"

#define WP_TALLY_PAGES 2048
#define WP_TALLY_SLOT_BITS 12
#define WP_TALLY_KINDS 7

typedef struct {
    const WpPage *page;
    float sums[WP_TALLY_KINDS]; /* each method gives them its own meanings */
    guint32 marks;
} WpTallied;

typedef struct {
    guint count;
    guint16 slots[1U << WP_TALLY_SLOT_BITS]; /* an index into `items`, plus one */
    WpTallied items[WP_TALLY_PAGES];
    WpTallied overflow; /* takes what there is no room for */
} WpTally;

static inline void wp_tally_begin(WpTally *tally) {
    tally->count = 0;
    tally->overflow = (WpTallied){0};
    memset(tally->slots, 0, sizeof tally->slots);
}

static inline guint16 *wp_tally_slot(WpTally *tally, const WpPage *page) {
    for (guint place = page->facts.id * 2654435761U >> (32 - WP_TALLY_SLOT_BITS);; place++) {
        guint16 *slot = &tally->slots[place % G_N_ELEMENTS(tally->slots)];
        if (!*slot || tally->items[*slot - 1].page == page)
            return slot;
    }
}

/* Adds the page if it is new. */
static inline WpTallied *wp_tally_of(WpTally *tally, const WpPage *page) {
    guint16 *slot = wp_tally_slot(tally, page);
    if (!*slot && tally->count < WP_TALLY_PAGES) {
        tally->items[tally->count] = (WpTallied){.page = page};
        *slot = (guint16)++tally->count;
    }
    return *slot ? &tally->items[*slot - 1] : &tally->overflow;
}
