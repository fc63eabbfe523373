/* ingest/crawler.h: reads one site as a stranger would, and puts what it finds in the store.
 * Ownership: the plan and all that it points to outlive the crawler.
 * Threads:   one thread runs it; wp_crawler_recheck, wp_crawler_state and wp_crawler_stop are for any, and
 * never block. */
#pragma once
#include "core/ids.h"
#include "core/url.h"
#include "ingest/fetch.h"
#include "ingest/page_parser.h"
#include "site/learner.h"

typedef struct {
    char **exclude; /* glob patterns over path and query */
    double rate;    /* requests a second to a host that is not loopback */
    guint pages;    /* addresses fetched in one round */
    guint depth;    /* links from the home page or a sitemap entry */
    guint variants; /* addresses that differ in their query alone */
    guint refresh;  /* seconds from one round to the next */
} WpCrawlSettings;

typedef struct {
    guint pages, unchanged, redirects, skipped, failed, over_limit, waiting;
} WpCrawlCounts;

typedef struct {
    const char *const *prefixes; /* NULL-terminated, or NULL */
    const char *credential;      /* a header line, sent for paths under the prefixes and nowhere else */
    const char *const *queries;  /* patterns of the addresses with a query that may be fetched with it */
} WpMemberAccess;

/* Of the servers that share a store, one crawls a site. */
typedef enum {
    WP_CRAWL_ALONE,
    WP_CRAWL_FOR_ALL,   /* it also takes the others' rechecks from the store */
    WP_CRAWL_ELSEWHERE, /* it puts its rechecks there */
    WP_CRAWL_UNDECIDED,
} WpCrawlDuty;

typedef struct {
    WpSiteId site;
    const WpUrl *home;                /* its folder bounds the crawl */
    const char *const *aliases;       /* other origins of the same site, NULL-terminated; or NULL */
    const char *via;                  /* the origin to connect to instead of home's, or NULL */
    gboolean via_keeps_host;          /* with `via`: send home's Host header */
    gboolean remote_origin;           /* be polite even though we connect to loopback */
    WpFetchPlan fetching;             /* whom to trust, and where to connect */
    const char *const *open_prefixes; /* paths under these may be rechecked though nothing links to them */
    WpMemberAccess members;
    WpLearner *learner; /* the server's; NULL in a command */
    const WpCrawlSettings *settings;
    const WpParseSettings *reading;
    void (*on_progress)(const WpCrawlCounts *counts, void *data); /* may be NULL */
    void *progress_data;
    WpCrawlDuty (*duty)(void *data); /* asked often; NULL for WP_CRAWL_ALONE */
    void *duty_data;
} WpCrawlPlan;

typedef struct {
    WpCrawlCounts counts; /* of the latest round */
    gboolean is_running;
    gboolean is_elsewhere; /* another server crawls, and the rest is zero */
    guint rounds;          /* that ended well */
    guint failures;        /* in a row, with no page read since */
    char failure[512];     /* the last, as valid UTF-8 */
} WpCrawlState;

typedef struct WpCrawler WpCrawler;

WpCrawler *wp_crawler_new(const WpCrawlPlan *plan, WpStore *store);
void wp_crawler_free(WpCrawler *crawler);

/* One whole round. Fails when the site cannot be reached or gives no page, or the store fails. */
gboolean wp_crawler_run_once(WpCrawler *crawler, WpCrawlCounts *counts, GError **error);

/* Rounds and rechecks, whenever it has the duty, until wp_crawler_stop. Trouble goes to the log and is tried
 * again. */
void wp_crawler_run_forever(WpCrawler *crawler);

/* Asks for a page to be read again soon, and any new page that it links to. Ignored unless the page
 * was read before, is linked from one that was, or lies under an open prefix: an unlinked address may be
 * a secret or act when fetched. One that `may_be_private` goes before the others. */
void wp_crawler_recheck(WpCrawler *crawler, const char *path, gboolean may_be_private);

/* Of wp_crawler_run_forever. */
WpCrawlState wp_crawler_state(WpCrawler *crawler);

void wp_crawler_stop(WpCrawler *crawler);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpCrawler, wp_crawler_free)
