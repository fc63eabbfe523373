/* ingest/forward_crawl.h: reads a part of somebody else's site, a request at a time, under one reading of its
 * robots.txt. Unlike a round, it concludes nothing about the pages that it does not reach.
 * Threads: one at a time. */
#pragma once
#include <pthread.h>

#include "ingest/crawl_plan.h"

typedef struct {
    WpLiveMap *live_map;
    const WpCrawlSettings *settings;
    const WpParseSettings *reading;
    WpFetchPlan fetching; /* whom to trust, and where to connect */
} WpForwardCrawlPlan;

typedef struct {
    guint requests;                  /* the addresses that it asked the site for */
    gint64 next_at, next_recheck_at; /* monotonic microseconds */
    gboolean is_done;                /* until a reader opens another page */
} WpCrawlStep;

typedef struct WpForwardCrawl WpForwardCrawl;

/* Crawls share the store, and hold the lock while they use it. */
WpForwardCrawl *wp_forward_crawl_new(const WpForwardCrawlPlan *plan, WpStore *store,
                                     pthread_mutex_t *store_lock, const char *origin,
                                     const WpFetchPlan *fetching);

void wp_forward_crawl_free(WpForwardCrawl *crawl);

/* A reader has opened this page. */
void wp_forward_crawl_note_view(WpForwardCrawl *crawl, const char *path, const char *referrer);

/* Has a public page read again, before all else. */
void wp_forward_crawl_recheck(WpForwardCrawl *crawl, const char *path);

/* Whether it hides a page whose withdrawal the store has not taken yet. */
gboolean wp_forward_crawl_has_unstored(const WpForwardCrawl *crawl);

/* Does the next thing. Without `may_explore`, that can only be a recheck. */
WpCrawlStep wp_forward_crawl_step(WpForwardCrawl *crawl, gboolean may_explore);
