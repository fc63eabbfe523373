/* store/following/facts.h: reads sites and pages in the form that the map takes. For the files in store/
 * alone, inside a transaction. */
#pragma once
#include "core/map/map.h"
#include "store/sql.h"

typedef struct {
    WpSiteId id;
    char *origin, *home;
    GPtrArray *origins; /* each followed by its folder */
    WpRobots *robots;
    gboolean has_outsiders;
    WpFit fit;
} WpSiteFacts;

/* Both leave the id 0 if there is no such row. */
WpSiteFacts wp_facts_read_site(WpStore *store, WpSiteId id);
WpPageFacts wp_facts_read_page(WpStore *store, WpPageId id);

/* Moves the facts into the map. */
void wp_facts_put_site(WpMap *map, WpSiteFacts *facts);
void wp_site_facts_clear(WpSiteFacts *facts);

/* Every site with its studies and controls, and every page that was visited or read. */
void wp_facts_load_all(WpStore *store, WpMap *map);
