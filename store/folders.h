/* store/folders.h: which part of an origin belongs to which site, and passing pages from one site to another.
 *
 * A page that changes site keeps its id, and so its views, votes and text. The other site's rules may differ,
 * so its copy is doubted until that site's crawler has read it. */
#pragma once
#include "core/url.h"
#include "store/store.h"

/* An origin that a site has or once had, and its part of that. */
typedef struct {
    WpSiteId site;
    char *origin;
    char *folder;         /* "/" if no other site is on the origin */
    WpUrl home;           /* at the site's present origin */
    gboolean is_declared; /* named by the owner, not just browsed */
} WpSiteAddress;

static inline const WpSiteAddress *wp_site_address(const GArray *addresses, guint index) {
    return &g_array_index(addresses, WpSiteAddress, index);
}

/* Whether the folder of either path holds the other's. */
gboolean wp_paths_are_nested(const char *left, const char *right);

/* All of them, by origin and folder; NULL on an error. */
GArray *wp_store_addresses(WpStore *store, GError **error);

/* The rest is for the files in store/ alone. What writes needs a writing transaction. */

char *wp_folder_of(const char *path);

/* As wp_store_addresses, for one origin, or with NULL for all. */
GArray *wp_folders_list(WpStore *store, const char *origin);

/* Of one origin's WpSiteAddress, that of the site whose home page lies in the same folder as `path`. */
const WpSiteAddress *wp_folders_find(const GArray *addresses, const char *path);

/* A site that this leaves alone on the origin has all of it. */
void wp_folders_drop_address(WpStore *store, const char *origin, const char *folder);

/* Makes a site for a folder that has none. It gets what other sites had there. */
WpSiteId wp_folders_add_site(WpStore *store, const WpUrl *home);

/* Gives all of a site to the one that encloses its folder, and deletes it. */
void wp_folders_take_back(WpStore *store, const WpSiteAddress *address, WpSiteId heir);

/* After `site` has moved: what it brought into other sites' folders goes to them. */
void wp_folders_share_out(WpStore *store, WpSiteId site, const char *origin);

/* Gives `heir` all that belongs to `site` but its pages, and deletes that. Where both have one of a kind,
 * such as tuned weights, the heir's stays. */
void wp_folders_merge_sites(WpStore *store, WpSiteId site, WpSiteId heir);
