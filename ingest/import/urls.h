/* ingest/import/urls.h: the addresses that an import meets, each parsed and judged once.
 * Ownership: a place lasts as long as the collection. */
#pragma once
#include "store/importing.h"
#include "store/sites.h"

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

/* Which site an import is for: the one named, the store's only one, or the one that the
 * logs themselves point to. An origin's http, https and www forms count as one site. */

typedef struct WpSiteChoice WpSiteChoice;

/* `named` may be NULL. */
WpSiteChoice *wp_site_choice_new(WpStore *store, const WpUrl *named, gboolean is_section, GError **error);
void wp_site_choice_free(WpSiteChoice *choice);

/* Whether this text is already known to be no address on the site. Saves keeping foreign referrers. */
gboolean wp_site_choice_rules_out(const WpSiteChoice *choice, const char *address);

/* Whether the site is known, and is on this host at any port. */
gboolean wp_site_choice_has_host(const WpSiteChoice *choice, const char *host);

/* Takes note of a view, or of a page that has links; `referrer` may be NULL. */
void wp_site_choice_witness(WpSiteChoice *choice, guint64 visitor, const WpPlace *page,
                            const WpPlace *referrer);

/* Chooses, adds the site to the store if need be, and moves the places that are on it to its present origin.
 * A server's log needs a site; other files do only if they have bare paths. */
gboolean wp_site_choice_settle(WpSiteChoice *choice, const WpPlaces *places, gboolean has_log,
                               GPtrArray *remarks, GError **error);

/* 0 if there is none. */
WpSiteId wp_site_choice_id(const WpSiteChoice *choice);
