/* ingest/forward_crawler.h: a forward proxy's crawler. It reads the sites that readers use, a few at a time,
 * each within a budget that grows with their use of it.
 * Ownership: the plan and the store are its own until wp_forward_crawler_free.
 * Threads:   any. Only drop_host and free wait. */
#pragma once
#include "ingest/forward_crawl.h"

typedef struct WpForwardCrawler WpForwardCrawler;

WpForwardCrawler *wp_forward_crawler_start(const WpForwardCrawlPlan *plan, WpStore *store);
/* Gives up its requests, and makes no more. */
void wp_forward_crawler_stop(WpForwardCrawler *crawler);
void wp_forward_crawler_free(WpForwardCrawler *crawler);

/* A reader has opened this page. The referrer may be empty. */
void wp_forward_crawler_note_view(WpForwardCrawler *crawler, const WpUrl *page, const WpUrl *referrer);

/* Has a public page read again at once, whatever the budget. */
void wp_forward_crawler_recheck(WpForwardCrawler *crawler, const WpUrl *page);

/* Forgets that readers have used any origin of this host. Returns once nothing more of it can be stored. */
void wp_forward_crawler_drop_host(WpForwardCrawler *crawler, const char *host);
