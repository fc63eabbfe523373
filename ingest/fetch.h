/* ingest/fetch.h: GET requests as a stranger makes them: no cookies, one at a time, and no credential but the
 * plan's.
 * Ownership: the plan is copied, and what it points to outlives the fetcher.
 * Threads:   one at a time. curl_global_init has been called. */
#pragma once
#include <sys/socket.h>

#include "core/robots.h"
#include "ingest/site_paths.h"
#include "ingest/trust.h"

/* A longer Retry-After is obeyed too, but the request that met it is not tried again. */
#define WP_FETCH_PATIENCE_SECONDS 60

/* By this, a proxy knows its own crawler. It is not passed on. */
#define WP_CRAWLER_TOKEN_HEADER "Wornpath-Crawler"

typedef struct {
    const char *via; /* these two as in WpCrawlPlan */
    gboolean via_keeps_host;
    WpTrust *trust;
    const char *const
        *signed_in_prefixes; /* paths under these get `credential`, a header line; may be NULL */
    const char *credential;
    guint timeout; /* seconds for one request */
    guint retries; /* after a 429, or a 503 with Retry-After */
    /* May be NULL. `origin` is the site's, also where that has redirected us. */
    gboolean (*may_connect)(const struct sockaddr *address, const char *origin, const void *data);
    const void *may_connect_data;
    /* Called every few hundredths of a second while we wait; FALSE gives the request up. */
    gboolean (*keep_waiting)(void *data);
    void *waiting_data;
} WpFetchPlan;

typedef struct {
    const char *origin, *path;
    const char *etag, *last_modified; /* make it conditional; may be NULL */
    gboolean html_only;
    const char *other_origin; /* where the site has sent us, without `via` or the credential; or NULL */
    gsize max_bytes;          /* after decompression; the rest is not read */
} WpFetchRequest;

typedef struct {
    guint status;  /* 0: no whole answer came */
    char *trouble; /* the cause, when the answer says nothing lasting about the address; else NULL */
    gboolean bad_certificate;
    guint retry_after;                                                                   /* seconds, or 0 */
    char *content_type, *robots_tag, *referrer_policy, *location, *etag, *last_modified; /* or NULL */
    GByteArray *body; /* of a 200 of the wanted type; else NULL */
} WpFetched;

typedef struct WpFetcher WpFetcher;

WpFetcher *wp_fetcher_new(const WpFetchPlan *plan);
void wp_fetcher_free(WpFetcher *fetcher);

/* Keeps to `rate` requests a second, or to the Crawl-delay of `robots` (or NULL) if that is slower. */
void wp_fetcher_keep_pace(WpFetcher *fetcher, double rate, const WpRobots *robots);

/* Sent to the site from now on, unless it is 0. */
void wp_fetcher_set_token(WpFetcher *fetcher, guint64 token);

/* When the next request may start, in monotonic microseconds. */
gint64 wp_fetcher_next_turn(const WpFetcher *fetcher);

/* Follows no redirect. */
WpFetched *wp_fetch(WpFetcher *fetcher, const WpFetchRequest *request);

/* For sitemaps: any type, through up to five redirects within the site. */
WpFetched *wp_fetch_file(WpFetcher *fetcher, const WpSiteNames *site, const char *path, gsize max_bytes);

/* The site's robots.txt as `body`, empty if it has none; or `trouble`. Five redirects are followed, to any
 * host (RFC 9309, 2.3.1.2), but not from the public internet to an internal address. */
WpFetched *wp_fetch_robots(WpFetcher *fetcher, const WpSiteNames *site);

void wp_fetched_free(WpFetched *fetched);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpFetcher, wp_fetcher_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpFetched, wp_fetched_free)
