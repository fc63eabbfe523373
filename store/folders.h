/* store/folders.h: dividing an origin among sites, by folder. For the files in store/ alone, inside a
 * writing transaction.
 *
 * A page that changes site keeps its id, and so its views, votes and text. The other site's rules may differ,
 * so its copy is doubted until that site's crawler has read it. */
#pragma once
#include "store/rows.h"

/* Of one origin's WpSiteAddress, that of the site whose home page lies in the same folder as `path`. */
const WpSiteAddress *wp_folders_find(const GArray *addresses, const char *path);

/* Makes a site for a folder that has none. It gets what other sites had there. */
WpSiteId wp_folders_add_site(WpStore *store, const WpUrl *home);

/* Gives all of a site to the one that encloses its folder, and deletes it. */
void wp_folders_take_back(WpStore *store, const WpSiteAddress *address, WpSiteId heir);

/* After `site` has moved: what it brought into other sites' folders goes to them. */
void wp_folders_share_out(WpStore *store, WpSiteId site, const char *origin);

/* After a site has left the origin: one that is now alone there has all of it. */
void wp_folders_widen(WpStore *store, const char *origin);
