#include "admin/health/vitals.h"

#include "proxy/reload/intake.h"
#include "proxy/watch/access_log.h"

WpVitals wp_vitals_of(const WpProxy *proxy) {
    WpVitals vitals = {.totals = wp_meters_sum(proxy->meters), .learner = wp_intake_health(proxy->intake)};
    vitals.store_works = proxy->passing && !vitals.learner.store_is_failing;
    vitals.has_crawler = proxy->crawler != NULL;
    if (vitals.has_crawler)
        vitals.crawl = wp_crawler_state(proxy->crawler);
    if (proxy->access_log)
        vitals.dropped_lines = wp_access_log_dropped(proxy->access_log);

    const WpMap *map = wp_learner_lock(proxy->learner);
    const WpMapSite *own = wp_proxy_is_reverse(proxy) ? wp_map_find_site(map, proxy->site.origin) : NULL;
    if (own || !wp_proxy_is_reverse(proxy)) {
        WpSiteId site = own ? own->id : 0;
        vitals.pages =
            wp_pages_shown_to(map, &(WpAudience){.clearance = WP_VISIBILITY_UNLISTED, .site = site});
        vitals.public_pages =
            wp_pages_shown_to(map, &(WpAudience){.clearance = WP_VISIBILITY_PUBLIC, .site = site});
    }
    vitals.waiting_pages = own ? own->waiting_pages : 0;
    vitals.has_outsiders = own && own->has_outsiders;
    wp_learner_unlock(proxy->learner);
    return vitals;
}
