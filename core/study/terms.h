/* core/study/terms.h: the tf-idf matrix of a circle's pages. */
#pragma once
#include "core/stop.h"
#include "core/study/circle.h"

/* Folded words with spaces between them, as core/text/words.h makes them. Any part may be NULL. */
typedef struct {
    const char *title, *headings, *body;
} WpPageWords;

typedef struct {
    /* The text lasts until the next call. */
    WpPageWords (*read)(WpPageId page, void *data);
    void *data;
} WpWordSource;

/* A row for each page, with its weightiest stems first. A row has length 1 before it loses the stems that no
 * other page has, and those that there is no room for. Each page is read twice. */
WpSparse *wp_weigh_terms(const WpCircle *circle, const WpWordSource *source, const WpStop *stop);
