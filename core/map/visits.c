#include "core/map/visits.h"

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
