/* core/insight/topics/names.h: short names for pages and for topics. All text is valid UTF-8. */
#pragma once
#include "core/insight/topics.h"

typedef struct {
    const char *title; /* NULL or "" if it has none */
    const char *path;
    guint32 views;
} WpNamedPage;

/* A string for each page: its title without the site's name, or else the telling end of its path. */
GPtrArray *wp_label_pages(const WpNamedPage *pages, guint count);

/* A string for each topic: the labels of its most telling pages, or the folder that it fills. */
GPtrArray *wp_name_topics(const WpTopics *topics, const WpNamedPage *pages, const GPtrArray *labels);
