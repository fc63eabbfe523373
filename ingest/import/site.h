/* ingest/import/site.h: which site an import is for: the one named, the store's only one, or the one that the
 * logs themselves point to. An origin's http, https and www forms count as one site. */
#pragma once
#include "ingest/import/places.h"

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
