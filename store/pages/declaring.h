/* store/pages/declaring.h: which stored site an address that the owner names stands for.
 *
 * An address that the store does not know is a new site. But a stand-in, which is the placeholder or a
 * loopback address, says nothing of whose pages these are: its site is continued unless a live server holds
 * it. store/pages/moving.h does the rest. */
#pragma once
#include "core/url.h"
#include "store/store.h"

/* The placeholder for pages whose site nothing names. */
#define WP_UNNAMED_ORIGIN "http://site.invalid"

gboolean wp_origin_is_stand_in(const char *origin);

/* The site that an unknown origin would continue, or 0. */
gboolean wp_store_site_to_continue(WpStore *store, const char *origin, WpSiteId *site, GError **error);

/* Makes `home` its site's present address and home page. Only with `may_continue` is that ever another
 * address's site. */
gboolean wp_store_declare_site(WpStore *store, const WpUrl *home, gboolean may_continue, WpSiteId *site,
                               GError **error);

typedef struct {
    const WpUrl *home;    /* NULL for a forward proxy */
    const char *upstream; /* the origin behind it */
    gboolean is_trial;
    gint64 started; /* with the process's id, it tells this server from others */
} WpServedSite;

/* Declares a server's site, and holds it for as long as this connection is open. A forward proxy has site 0,
 * and holds all that were only browsed. */
gboolean wp_store_serve_site(WpStore *store, const WpServedSite *served, WpSiteId *site, GError **error);

/* Whether a live server holds it. For the files in store/ alone. */
gboolean wp_site_is_held(WpStore *store, WpSiteId site);
