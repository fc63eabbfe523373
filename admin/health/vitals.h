/* admin/health/vitals.h: the state of a running server, gathered without the store or the analyst.
 * Threads: any. */
#pragma once
#include "proxy/proxy.h"
#include "proxy/watch/meter.h"

typedef struct {
    WpTotals totals;
    WpLearnerHealth learner;
    gboolean store_works;
    guint pages, public_pages; /* a reverse proxy's are those of its own site */
    guint waiting_pages;       /* these two as in WpMapSite */
    gboolean has_outsiders;
    gboolean has_crawler;
    WpCrawlState crawl;
    guint64 dropped_lines; /* of the access log */
} WpVitals;

WpVitals wp_vitals_of(const WpProxy *proxy);
