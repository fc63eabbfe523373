/* ingest/html/regions.h: tells a page's main content from its menus, one element at a time.
 * Threads: any. */
#pragma once
#include <glib.h>

/* The ways to find the main content, best first. Which one holds is known only at the page's end. */
typedef enum {
    WP_REGION_CHOSEN,  /* the owner's element */
    WP_REGION_MAIN,    /* <main> or role=main */
    WP_REGION_ARTICLE, /* <article> */
    WP_REGION_NAMED,   /* an id such as "content" */
    WP_REGION_BODY,    /* everything but menus, headers, footers and sidebars */
    WP_REGION_VISIBLE, /* everything that is shown */
    WP_REGION_COUNT,
} WpRegion;

/* The regions that a place in the page belongs to. Hidden places belong to none. */
typedef guint WpRegions;

#define WP_REGION_BIT(region) ((WpRegions)1 << (region))
#define WP_REGIONS_AT_ROOT (WP_REGION_BIT(WP_REGION_BODY) | WP_REGION_BIT(WP_REGION_VISIBLE))

/* The regions inside an element, from those around it. `chosen` is "tag", "#id", ".class" or "". */
WpRegions wp_regions_enter(WpRegions outer, const char *tag, const char *const *attributes,
                           const char *chosen);

/* The main content, given how much each region holds. */
WpRegion wp_regions_choose(const gsize sizes[WP_REGION_COUNT]);

/* Whether words on the two sides of this element's edge are separate. */
gboolean wp_element_breaks_words(const char *tag);
