/* ingest/passing.h: learns from the answers that pass through the proxy, on a thread of its own.
 *
 * Forward mode (no crawler): an anonymous answer becomes the page's copy.
 * Reverse mode: only the crawler's copies make a page public, so a passing answer can only withdraw a
 * page at once (refused, missing, redirected, noindex) or have it rechecked (withdrawn, changed, new).
 *
 * Threads: wp_passing_offer is for any thread and never waits for a disk. */
#pragma once
#include "core/network.h"
#include "ingest/crawler.h"

typedef struct {
    char *url; /* absolute, at the address that readers use; never a never-stored one */
    guint status;
    gboolean anonymous; /* the request had no cookie or credentials */
    char *content_type, *robots_tag, *referrer_policy, *location; /* header values, or NULL */
    GByteArray *body; /* decompressed HTML of an anonymous 200, perhaps cut at the limit; else NULL */
} WpPassingAnswer;

typedef struct {
    WpSiteId site;              /* reverse mode's site; 0 in forward mode */
    WpCrawler *crawler;         /* NULL in forward mode, or when crawling is off */
    const char *const *aliases; /* as in WpDocument */
    const char *const *exclude; /* as in WpCrawlSettings */
    const char *ca_file;        /* as in WpCrawlPlan */
    const WpReadingSettings *reading;
    /* Forward mode fetches one thing, a site's robots.txt, and only from addresses that this accepts. */
    gboolean (*may_connect)(const struct sockaddr *address, const void *data);
    const void *may_connect_data;
} WpPassingPlan;

typedef struct WpPassing WpPassing;

/* The plan and the store are the thread's until wp_passing_stop, which finishes what is queued. */
WpPassing *wp_passing_start(const WpPassingPlan *plan, WpStore *store);
void wp_passing_stop(WpPassing *passing);

/* Takes the answer, a g_new0 block with g_malloc strings. FALSE: the queue was full, or
 * `passing` is NULL, and it is dropped. */
gboolean wp_passing_offer(WpPassing *passing, WpPassingAnswer *answer);
void wp_passing_answer_free(WpPassingAnswer *answer);
