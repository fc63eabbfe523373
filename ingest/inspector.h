/* ingest/inspector.h: learns from the responses that a proxy relays, on two threads for all its sites.
 *
 * Forward mode: an anonymous response becomes the page's copy.
 * Reverse mode: only the crawler's copies make a page public.
 * In both, a response can withdraw a page at once (refused, missing, redirected, noindex) or have it
 * rechecked.
 *
 * Threads: any. Only wp_inspector_drop_host and wp_inspector_stop wait for a disk. */
#pragma once
#include "ingest/crawler.h"
#include "ingest/forward_crawler.h"

typedef struct {
    char *url; /* absolute, at the address that readers use; never a never-stored one */
    guint status;
    gboolean anonymous;   /* the request had no cookie or credentials */
    gboolean to_outsider; /* a client on the public internet */
    char *content_type, *robots_tag, *referrer_policy, *refresh, *location; /* header values, or NULL */
    GByteArray *body; /* decompressed HTML of an anonymous 200, perhaps cut at the limit; else NULL */
} WpRelayed;

/* Of one site; or the only plan of a forward proxy, which has no `site` or `home`. */
typedef struct {
    WpSiteId site;
    const WpUrl *home;
    const char *const *aliases, *const *foreign_folders; /* as in WpSiteNames */
    WpLiveMap *live_map;
    WpCrawler *crawler;                /* a site's; may be NULL */
    WpForwardCrawler *forward_crawler; /* a forward proxy's; may be NULL */
    const char *const *exclude;        /* as in WpCrawlSettings */
    guint refresh;                     /* likewise */
    WpAddressRules address_rules;
    const WpParseSettings *reading;
    WpFetchPlan fetching; /* whom to trust and where to connect, for a site's robots.txt in forward mode */
} WpInspectorPlan;

typedef struct WpInspector WpInspector;

/* The plans are copied. What they point to, and the store, are the threads' until wp_inspector_stop, which
 * finishes what is queued. */
WpInspector *wp_inspector_start(const WpInspectorPlan *plans, guint count, WpStore *store);
void wp_inspector_stop(WpInspector *inspector);

/* Takes the response, a g_new0 block with g_malloc strings. FALSE: it is dropped, since it is of none of the
 * sites, its site has too many waiting, or `inspector` is NULL. */
gboolean wp_inspector_offer(WpInspector *inspector, WpRelayed *response);

/* Has the store note that this site has outsiders. TRUE once that is queued, and then the caller need not
 * repeat it. `inspector` may be NULL. */
gboolean wp_inspector_note_outsider(WpInspector *inspector, const WpUrl *home);

/* As wp_forward_crawler_note_view, if there is such a crawler. `inspector` may be NULL. */
void wp_inspector_note_view(WpInspector *inspector, const WpUrl *page, const WpUrl *referrer);

/* Stops reading every origin of this host, until readers use it again, and discards what waits for it.
 * Returns once nothing more of it can be stored. `host` is as in wp_url_has_host. */
void wp_inspector_drop_host(WpInspector *inspector, const char *host);
