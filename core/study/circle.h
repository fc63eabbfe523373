/* core/study/circle.h: the pages of one site that one class of readers may see, and the links among them,
 * copied out of the map so that a study needs no lock. */
#pragma once
#include "core/rank/suggest.h"
#include "core/study/sparse.h"

typedef struct {
    WpPageId id;
    WpScope scope; /* its `path` is the page's whole path */
    char language[4];
    guint32 words;
    gboolean is_everywhere, is_home;
} WpCirclePage;

typedef struct {
    WpAudience audience;
    guint64 imprint, arrivals;
    /* Pages are numbered in the order of their paths, so that a crawl's order changes no result. */
    guint count;
    WpCirclePage *pages;
    WpSparse *links;     /* written and learned, by weight */
    WpSparse *written;   /* those in the main content alone, in the page's order */
    GHashTable *numbers; /* by id, plus one */
    GStringChunk *paths;
} WpCircle;

/* A study of more would take gigabytes, so a larger site gets an empty one. */
#define WP_CIRCLE_MOST_PAGES 250000

/* What wp_circle_new would give as `imprint`; 0 where there is nothing to study. */
guint64 wp_circle_imprint(const WpMapSite *site, WpVisibility clearance);

/* Takes the pages alone. The site is one that the map has. */
WpCircle *wp_circle_new(const WpMap *map, WpSiteId site, WpVisibility clearance);
void wp_circle_free(WpCircle *circle);

/* Takes the next few pages' links, and says whether more remain. The map may change between calls. */
gboolean wp_circle_take_links(WpCircle *circle, const WpMap *map, const WpRankSettings *settings);

/* The page's number, or -1. */
int wp_circle_find(const WpCircle *circle, WpPageId id);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpCircle, wp_circle_free)
