/* ingest/import/places.h: the addresses that an import meets, each parsed and judged once.
 * Ownership: a place lasts as long as the collection. */
#pragma once
#include "store/import/appending.h"
#include "store/pages/declaring.h"

typedef enum {
    WP_PLACE_FOUND,
    WP_PLACE_UNREADABLE,
    WP_PLACE_NEVER_STORED,
    WP_PLACE_EXCLUDED,
    WP_PLACE_ASSET,
    WP_PLACE_NO_ROOM,
} WpPlaceVerdict;

typedef struct {
    WpImportedPage page;
    gboolean is_bare;
    gboolean looks_like_asset;
    /* The last time that it was served to a robot from outside, and refused to an outsider. */
    gint64 served_at, refused_at;
    guint64 served_to; /* that robot's address, as in WpClient */
    /* Once the site is chosen. */
    gboolean is_on_site, is_in_folder;
    WpSiteId site;     /* the stored one that it belongs to, or 0 */
    gboolean is_apart; /* that is one of several declared sites, which learn nothing of one another */
} WpPlace;

static inline gboolean wp_places_are_apart(const WpPlace *left, const WpPlace *right) {
    return left->site != right->site && (left->is_apart || right->is_apart);
}

typedef struct WpPlaces WpPlaces;

/* `folder` completes relative paths. The patterns outlive the collection. */
WpPlaces *wp_places_new(const char *folder, const char *const *exclude);
void wp_places_free(WpPlaces *places);

/* `text` is an address or a path; *place is NULL unless it was found. With `by_name`, what is named like an
 * image, script or feed is an asset. */
WpPlaceVerdict wp_places_find(WpPlaces *places, const char *text, gboolean by_name, WpPlace **place);

const GPtrArray *wp_places_all(const WpPlaces *places);
