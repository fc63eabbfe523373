/* ingest/import/urls.h: the addresses that an import meets, each parsed and judged once, and the site that
 * they are on.
 * Ownership: a WpSeenUrl lasts as long as its collection. */
#pragma once
#include "store/importing.h"
#include "store/sites.h"

typedef enum {
    WP_SEEN_FOUND,
    WP_SEEN_UNREADABLE,
    WP_SEEN_NEVER_STORED,
    WP_SEEN_EXCLUDED,
    WP_SEEN_ASSET,
    WP_SEEN_NO_ROOM,
} WpUrlVerdict;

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
} WpSeenUrl;

static inline gboolean wp_seen_urls_are_apart(const WpSeenUrl *left, const WpSeenUrl *right) {
    return left->site != right->site && (left->is_apart || right->is_apart);
}

typedef struct WpSeenUrls WpSeenUrls;

/* `folder` completes relative paths. The patterns outlive the collection. */
WpSeenUrls *wp_seen_urls_new(const char *folder, const char *const *exclude);
void wp_seen_urls_free(WpSeenUrls *urls);

/* `text` is an address or a path; *seen is NULL unless it was found. With `by_name`, what is named like an
 * image, script or feed is an asset. */
WpUrlVerdict wp_seen_urls_find(WpSeenUrls *urls, const char *text, gboolean by_name, WpSeenUrl **seen);

const GPtrArray *wp_seen_urls_all(const WpSeenUrls *urls);

/* Which site an import is for: the one named, the store's only one, or the one that the
 * logs themselves point to. An origin's http, https and www forms count as one site. */
typedef struct WpSiteChoice WpSiteChoice;

/* `named` may be NULL. `inner_folders` is as in WpImportPlan. */
WpSiteChoice *wp_site_choice_new(WpStore *store, const WpUrl *named, const char *const *inner_folders,
                                 GError **error);
void wp_site_choice_free(WpSiteChoice *choice);

/* Whether this text is already known to be no address on the site. Saves keeping foreign referrers. */
gboolean wp_site_choice_rules_out(const WpSiteChoice *choice, const char *address);

/* Whether the site is known, and is on this host at any port. */
gboolean wp_site_choice_has_host(const WpSiteChoice *choice, const char *host);

/* Takes note of a view, or of a page that has links; `referrer` may be NULL. */
void wp_site_choice_note_view(WpSiteChoice *choice, guint64 visitor, const WpSeenUrl *page,
                              const WpSeenUrl *referrer);

/* Chooses, adds the site to the store if need be, and moves the URLs that are on it to its present origin.
 * A server's log needs a site; other files do only if they have bare paths. */
gboolean wp_site_choice_settle(WpSiteChoice *choice, const WpSeenUrls *urls, gboolean has_log,
                               GPtrArray *remarks, GError **error);

/* 0 if there is none. */
WpSiteId wp_site_choice_id(const WpSiteChoice *choice);
