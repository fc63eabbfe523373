/* ingest/crawl/page_fetch.h: asks a site for one page, under whichever spelling of its address answers.
 * Threads: those of the fetcher. */
#pragma once
#include "core/robots.h"
#include "ingest/fetch.h"
#include "ingest/page_parser.h"

typedef struct {
    WpFetcher *fetcher;
    const WpSiteNames *site;
    const WpRobots *robots;
    const WpParseSettings *reading;
} WpPageSource;

typedef struct {
    WpFetched *answer; /* the one that decided */
    WpCopy *copy;      /* NULL when the stored copy stands: it is unchanged, or the answer has `trouble` */
} WpPageResult;

/* `spelling` is the page's index.html address and `stored` its copy; either may be NULL. */
WpPageResult wp_page_fetch(const WpPageSource *source, const char *path, const char *spelling,
                           const WpCopy *stored, gboolean conditional);
void wp_page_result_clear(WpPageResult *result);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpPageResult, wp_page_result_clear)
