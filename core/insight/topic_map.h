/* core/insight/topic_map.h: a site's pages in named topics, by a period's clicks and the written links.
 * Ownership: the traffic's map outlives it, unchanged. */
#pragma once
#include "core/insight/topics.h"
#include "core/insight/traffic.h"

/* Short names for pages and for topics. All text is valid UTF-8. */

typedef struct {
    const char *title; /* NULL or "" if it has none */
    const char *path;
    guint32 views;
} WpNamedPage;

/* A string for each page: its title without the site's name, or else the telling end of its path. */
GPtrArray *wp_label_pages(const WpNamedPage *pages, guint count);

/* A string for each topic: the labels of its most telling pages, or the folder that it fills. */
GPtrArray *wp_name_topics(const WpTopics *topics, const WpNamedPage *pages, const GPtrArray *labels);

#define WP_TOPIC_MAP_PAGES 5000

typedef struct {
    guint site_pages; /* with those that are left out */
    GPtrArray *pages; /* WpPage by the topics' numbers: the most viewed, in that order */
    guint32 *numbers; /* by page id, plus one; 0 for a page that is left out */
    WpTopics *topics;
    GPtrArray *labels; /* of the pages */
    GPtrArray *names;  /* of the topics */
} WpTopicMap;

/* With `most` pages at most. `wanted`, unless it is NULL, is among them if it is one of the site's. */
WpTopicMap *wp_topic_map_new(const WpTraffic *traffic, guint most, const WpPage *wanted);
void wp_topic_map_free(WpTopicMap *topic_map);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpTopicMap, wp_topic_map_free)
