/* store/sites.h: which stored site an address stands for. Every change is announced in the log.
 *
 * An address that the store does not know is a new site. But a stand-in, which is the placeholder or a
 * loopback address, says nothing of whose pages these are: its site is continued unless a live server holds
 * it. store/moving.h does the rest.
 *
 * Sites may share an origin, each with its home page's folder. A new one gets the pages that lie in its
 * folder, and one that is no longer served goes back to the served site that encloses it. */
#pragma once
#include "core/url.h"
#include "store/store.h"

/* Gives the site all of another origin, unless some site has that. */
gboolean wp_store_add_origin(WpStore *store, WpSiteId site, const char *origin, GError **error);

/* The site that the address belongs to; a new one, with "/" as its home page, if none.
 * *site is 0 if it is new and the store has no room for pages. */
gboolean wp_store_ensure_site(WpStore *store, const WpUrl *url, WpSiteId *site, GError **error);

/* *site is 0 if there is none. */
gboolean wp_store_find_site(WpStore *store, const WpUrl *url, WpSiteId *site, GError **error);

/* The placeholder for pages whose site nothing names. */
#define WP_UNNAMED_ORIGIN "http://site.invalid"

/* The site that an unknown origin would continue, or 0. */
gboolean wp_store_site_to_continue(WpStore *store, const char *origin, WpSiteId *site, GError **error);

typedef enum {
    WP_DECLARE_PLAIN,      /* the origin's site, whatever its folder, if the origin has only one */
    WP_DECLARE_CONTINUING, /* the same, or else a stand-in's site */
    WP_DECLARE_NAMED,      /* a [site NAME] section: never the site of another folder, or of a stand-in */
} WpDeclaring;

/* Makes `home` its site's present address and home page. */
gboolean wp_store_declare_site(WpStore *store, const WpUrl *home, WpDeclaring how, WpSiteId *site,
                               GError **error);

typedef struct {
    const WpUrl *home;    /* NULL for a forward proxy */
    const char *upstream; /* the origin behind it; may be NULL */
    gboolean is_trial;
    gint64 started;    /* with the process's id, it tells this server from others */
    gboolean is_named; /* by a [site NAME] section */
} WpServedSite;

/* Declares all of a server's sites, which are one or more, fills `ids`, and holds just those for as long as
 * this connection is open. A forward proxy has site 0, and holds all that were only browsed. If pages change
 * site, every map must be loaded again, as after a move; a site that went back to another is then no longer
 * in it. */
gboolean wp_store_serve_sites(WpStore *store, const WpServedSite *sites, guint count, WpSiteId *ids,
                              GError **error);

/* Whether a live server holds it. For the files in store/ alone. */
gboolean wp_site_is_held(WpStore *store, WpSiteId site);
