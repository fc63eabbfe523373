/* ingest/crawl/frontier.h: the addresses that one round has met, and the order in which to read them.
 * Ownership: the frontier owns its stops, which last as long as it does.
 * Threads:   one at a time. */
#pragma once
#include "ingest/crawler.h"

#define WP_FRONTIER_MAX_REDIRECTS 10
#define WP_FRONTIER_MAX_SAME_SEGMENTS 4

typedef struct {
    char *path;
    char *spelling;  /* as in WpUrl; may be NULL */
    guint depth;     /* links from the home page or a sitemap entry */
    guint redirects; /* in a row, to get here */
    gboolean missed; /* set by the crawler: it was asked for and gave no page or redirect */
} WpStop;

typedef struct WpFrontier WpFrontier;

WpFrontier *wp_frontier_new(const WpCrawlSettings *settings);
void wp_frontier_free(WpFrontier *frontier);

/* Queues a copy of `stop`, last or with `soon` first, unless it was met before. A missed one is queued
 * again when its spelling comes to light. FALSE: it lies past a limit. */
gboolean wp_frontier_add(WpFrontier *frontier, const WpStop *stop, gboolean soon);

/* NULL when none waits. */
WpStop *wp_frontier_next(WpFrontier *frontier);

/* The stop for `path`, no longer waiting; NULL if it was never added. */
WpStop *wp_frontier_take(WpFrontier *frontier, const char *path);

gboolean wp_frontier_has(const WpFrontier *frontier, const char *path);
guint wp_frontier_waiting(const WpFrontier *frontier);

/* Notes an address that will not be read; TRUE the first time, so that each is counted once. */
gboolean wp_frontier_decline(WpFrontier *frontier, const char *path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpFrontier, wp_frontier_free)
