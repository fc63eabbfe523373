/* ingest/crawler.h: reads sites as a stranger would, and puts what it finds in the store.
 *
 * Each site has a crawler, with rounds, rechecks and a pace of its own. They take turns on one thread. More
 * threads start while all are held up in requests and another site is due, and end when they are idle.
 *
 * Ownership: plans are copied, and what they point to outlives the crawlers.
 * Threads:   any. Only wp_crawl_once, wp_crawlers_start and wp_crawlers_free wait.
 * Errors:    a server's crawler logs its trouble and tries again. */
#pragma once
#include "ingest/crawl_plan.h"

typedef struct {
    WpCrawlCounts counts; /* of the latest round */
    gboolean is_running;
    gboolean is_elsewhere; /* another server crawls, and the rest is zero */
    guint rounds;          /* that ended well */
    guint failures;        /* in a row, with no page read since */
    char failure[512];     /* the last, as valid UTF-8 */
} WpCrawlState;

typedef struct WpCrawler WpCrawler;
typedef struct WpCrawlers WpCrawlers;

/* One whole round, on this thread. Fails when the site cannot be reached or gives no page, or the store
 * fails. */
gboolean wp_crawl_once(const WpCrawlPlan *plan, WpStore *store, WpCrawlCounts *counts, GError **error);

/* Fails if the store at `db` does not open. `most_pages` is as in wp_store_limit_pages. */
WpCrawlers *wp_crawlers_start(const WpCrawlPlan *plans, guint count, const char *db, guint most_pages,
                              GError **error);
/* Gives up the requests under way, and makes no more. */
void wp_crawlers_stop(WpCrawlers *crawlers);
/* Stops them, and waits until what they have read is stored. */
void wp_crawlers_free(WpCrawlers *crawlers);

/* The crawler of plans[index]. It lasts until wp_crawlers_free. */
WpCrawler *wp_crawlers_get(WpCrawlers *crawlers, guint index);

/* Asks for a page to be read again soon, and any new page that it links to. Ignored unless the page
 * was read before, is linked from one that was, or lies under an open prefix: an unlinked address may be
 * a secret or act when fetched. One that `may_be_private` goes before the others. */
void wp_crawler_recheck(WpCrawler *crawler, const char *path, gboolean may_be_private);

WpCrawlState wp_crawler_state(WpCrawler *crawler);
