/* core/insight/topics/atlas.h: a site's pages in named topics, by a period's clicks and the written links.
 * Ownership: the traffic's map outlives it, unchanged. */
#pragma once
#include "core/insight/topics.h"
#include "core/insight/traffic.h"

#define WP_ATLAS_PAGES 5000

typedef struct {
    guint site_pages; /* with those that are left out */
    GPtrArray *pages; /* WpPage by the topics' numbers: the most viewed, in that order */
    guint32 *numbers; /* by page id, plus one; 0 for a page that is left out */
    WpTopics *topics;
    GPtrArray *labels; /* of the pages */
    GPtrArray *names;  /* of the topics */
} WpAtlas;

/* With `most` pages at most. `wanted`, unless it is NULL, is among them if it is one of the site's. */
WpAtlas *wp_atlas_new(const WpTraffic *traffic, guint most, const WpPage *wanted);
void wp_atlas_free(WpAtlas *atlas);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpAtlas, wp_atlas_free)
