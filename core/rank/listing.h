/* core/rank/listing.h: a ranked list as text of its own, which outlives the lock on the map. */
#pragma once
#include "core/map/visibility.h"
#include "core/rank/leaders.h"

typedef struct {
    WpPageId page;
    const char *url, *title;
    const char *note; /* why it is suggested */
    double score;
    WpGroup group;
} WpListed;

typedef struct {
    WpListed items[WP_LIST_LENGTH];
    guint count;
    GStringChunk *text;
} WpListing;

/* `origin`, unless NULL, stands in for that of the audience's own site. */
void wp_listing_init(WpListing *listing, const WpMap *map, const WpLeaders *leaders,
                     const WpAudience *audience, const char *origin);
void wp_listing_clear(WpListing *listing);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpListing, wp_listing_clear)
