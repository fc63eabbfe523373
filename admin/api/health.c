#include "admin/api/routes.h"
#include "admin/health/problems.h"
#include "admin/health/skips.h"

static json_t *crawl_json(const WpCrawlState *crawl) {
    return json_pack("{sb sb si si si si ss?}", "is_running", crawl->is_running, "is_elsewhere",
                     crawl->is_elsewhere, "rounds", crawl->rounds, "read",
                     crawl->counts.pages + crawl->counts.unchanged, "failed", crawl->counts.failed, "waiting",
                     crawl->counts.waiting, "error", crawl->failures ? crawl->failure : NULL);
}

/* Of the call it has only the proxy and the settings. */
static json_t *health(const WpApiCall *call, G_GNUC_UNUSED GError **error) {
    const WpProxy *proxy = call->proxy;
    WpVitals vitals = wp_vitals_of(proxy);
    const guint64 *totals = vitals.totals.of;
    guint64 requests = 0;
    for (guint i = 0; i < WP_STATUS_CLASSES; i++)
        requests += totals[WP_METER_REQUESTS + i];
    json_t *skipped = json_object();
    for (WpSkip skip = WP_SKIP_NONE + 1; skip < WP_SKIP_COUNT; skip++)
        if (totals[WP_METER_PAGES + skip])
            json_object_set_new(skipped, wp_skip_words(skip)->name,
                                json_integer((json_int_t)totals[WP_METER_PAGES + skip]));
    g_autofree char *open = wp_proxy_address_to_open(proxy, NULL);
    // clang-format off
    return json_pack("{ss ss so sb sI sI si si si sI sI so sI so so}",
                     "mode", wp_proxy_is_reverse(proxy) ? "reverse" : "forward",
                     "open", open,
                     "started", wp_api_time(proxy->started),
                     "store_works", vitals.store_works,
                     "views_stored", (json_int_t)vitals.learner.stored,
                     "views_dropped", (json_int_t)vitals.learner.dropped,
                     "pages", vitals.pages,
                     "public_pages", vitals.public_pages,
                     "waiting_pages", vitals.waiting_pages,
                     "requests", (json_int_t)requests,
                     "panels", (json_int_t)totals[WP_METER_PAGES + WP_SKIP_NONE],
                     "skipped", skipped,
                     "origin_failures", (json_int_t)totals[WP_METER_ORIGIN_FAILURES],
                     "crawl", vitals.has_crawler ? crawl_json(&vitals.crawl) : json_null(),
                     "problems", wp_problems_of(proxy, &vitals));
    // clang-format on
}

/* calls.c answers the first without the analyst. */
const WpApiRoute wp_api_health_routes[] = {{"GET", "health", health}, {0}};
