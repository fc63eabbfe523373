/* ingest/crawl/focused_crawl.h: reads a part of somebody else's site as a stranger, a request at a time,
 * under one reading of its robots.txt. Unlike a round, it concludes nothing about the pages that it does not
 * reach. Ownership: the tools outlive it. Threads:   one at a time. Crawls on other threads may share its
 * store. */
#pragma once
#include <pthread.h>

#include "ingest/crawler.h"
#include "ingest/fetch.h"

typedef struct {
    WpStore *store;
    pthread_mutex_t *store_lock;
    WpLearner *learner;
    const WpCrawlSettings *settings;
    const WpParseSettings *reading;
} WpFocusedTools;

typedef struct {
    guint requests;                  /* the addresses that it asked the site for */
    gint64 next_at, next_recheck_at; /* monotonic microseconds */
    gboolean is_done;                /* until a reader opens another page */
} WpFocusedStep;

typedef struct WpFocusedCrawl WpFocusedCrawl;

WpFocusedCrawl *wp_focused_crawl_new(const WpFocusedTools *tools, const char *origin,
                                     const WpFetchPlan *fetching);
void wp_focused_crawl_free(WpFocusedCrawl *crawl);

/* As wp_focus_note_opened. */
void wp_focused_crawl_note_opened(WpFocusedCrawl *crawl, const char *path, const char *referrer);

/* Has a public page read again, before all else. */
void wp_focused_crawl_recheck(WpFocusedCrawl *crawl, const char *path);

/* Whether it hides a page whose withdrawal the store has not taken yet. */
gboolean wp_focused_crawl_has_unstored(const WpFocusedCrawl *crawl);

/* Does the next thing. Without `may_explore`, that can only be a recheck. */
WpFocusedStep wp_focused_crawl_step(WpFocusedCrawl *crawl, gboolean may_explore);
