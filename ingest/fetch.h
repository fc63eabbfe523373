/* ingest/fetch.h: GET requests as a stranger makes them: no cookies, one at a time, and no credential but the
 * plan's.
 * Ownership: the plan is copied, and what it points to outlives the fetcher.
 * Threads:   one at a time. curl_global_init has been called. */
#pragma once
#include <sys/socket.h>

#include "ingest/site_paths.h"

/* A longer Retry-After is obeyed too, but the request that met it is not tried again. */
#define WP_FETCH_PATIENCE_SECONDS 60

typedef struct {
    const char *via; /* these three as in WpCrawlPlan */
    gboolean via_keeps_host;
    const char *ca_file;
    const char *const
        *signed_in_prefixes; /* paths under these get `credential`, a header line; may be NULL */
    const char *credential;
    guint timeout; /* seconds for one request */
    guint retries; /* after a 429, or a 503 with Retry-After */
    gboolean (*may_connect)(const struct sockaddr *address, const void *data); /* may be NULL */
    const void *may_connect_data;
    /* Called every few hundredths of a second while we wait; FALSE gives the request up. */
    gboolean (*keep_waiting)(void *data);
    void *waiting_data;
} WpFetchPlan;

typedef struct {
    const char *origin, *path;
    const char *etag, *last_modified; /* make it conditional; may be NULL */
    gboolean html_only;
    gsize max_bytes; /* after decompression; the rest is not read */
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

/* The least time from the start of one request to the start of the next. */
void wp_fetcher_set_interval(WpFetcher *fetcher, double seconds);

/* Follows no redirect. */
WpFetched *wp_fetch(WpFetcher *fetcher, const WpFetchRequest *request);

/* For robots.txt and sitemaps: any type, through up to five redirects within the site. */
WpFetched *wp_fetch_file(WpFetcher *fetcher, const WpSiteNames *site, const char *path, gsize max_bytes);

/* The site's robots.txt as `body`, empty if it has none; or `trouble`. */
WpFetched *wp_fetch_robots(WpFetcher *fetcher, const WpSiteNames *site);

void wp_fetched_free(WpFetched *fetched);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpFetcher, wp_fetcher_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpFetched, wp_fetched_free)
