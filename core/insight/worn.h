/* core/insight/worn.h: the paths most worn: the links that were clicked most, joined end to end. */
#pragma once
#include "core/map/visibility.h"

#define WP_WORN_STEPS 4

typedef struct {
    const WpPage *pages[WP_WORN_STEPS];
    guint length;
    guint32 votes; /* of its least clicked link */
} WpWornPath;

/* Fills at most `room` paths, the most worn first, and returns how many. No link is in two of them, and no
 * page twice in one. Among equals, those to newer pages come first. */
guint wp_worn_paths(const WpMap *map, const WpAudience *audience, WpWornPath *paths, guint room);
