#include "admin/health.h"

#include <inttypes.h>

#include "proxy/reload/intake.h"
#include "proxy/watch/access_log.h"
#include "site/study_thread.h"

WpServerStatus wp_server_status(const WpProxy *proxy) {
    WpServerStatus status = {.totals = wp_meters_sum(proxy->meters),
                             .learner = wp_intake_health(proxy->intake)};
    status.store_works = proxy->passing && !status.learner.store_is_failing;
    status.has_crawler = proxy->crawler != NULL;
    if (status.has_crawler)
        status.crawl = wp_crawler_state(proxy->crawler);
    if (proxy->access_log)
        status.dropped_lines = wp_access_log_dropped(proxy->access_log);

    const WpMap *map = wp_live_map_lock(wp_learner_map(proxy->learner));
    const WpMapSite *own = wp_proxy_is_reverse(proxy) ? wp_map_find_site(map, &proxy->site) : NULL;
    if (own || !wp_proxy_is_reverse(proxy)) {
        WpSiteId site = own ? own->id : 0;
        status.pages =
            wp_pages_shown_to(map, &(WpAudience){.clearance = WP_VISIBILITY_UNLISTED, .site = site});
        status.public_pages =
            wp_pages_shown_to(map, &(WpAudience){.clearance = WP_VISIBILITY_PUBLIC, .site = site});
    }
    status.waiting_pages = own ? own->waiting_pages : 0;
    status.has_outsiders = own && own->has_outsiders;
    wp_live_map_unlock(wp_learner_map(proxy->learner));
    return status;
}

const WpSkipWords *wp_skip_words(WpSkip skip) {
    static const WpSkipWords words[WP_SKIP_COUNT] = {
        [WP_SKIP_STATUS] = {"status", "the status was not 200",
                            "Redirects, refusals and error pages are passed on untouched."},
        [WP_SKIP_NOT_HTML] = {"not_html", "the Content-Type was not text/html",
                              "If it is a page, have the origin send it as text/html."},
        [WP_SKIP_DOWNLOAD] = {"download", "Content-Disposition marked it as a download",
                              "If it is a page, remove that header at the origin."},
        [WP_SKIP_ENCODING] =
            {"encoding", "the origin compressed it with something other than gzip",
             "Have the origin obey Accept-Encoding, and leave other compression to a front proxy."},
        [WP_SKIP_CHARSET] = {"charset", "it was declared as UTF-16 or UTF-32", "Serve it as UTF-8."},
        [WP_SKIP_NO_TRANSFORM] = {"no_transform", "Cache-Control said no-transform",
                                  "Remove no-transform from the Cache-Control header of pages."},
        [WP_SKIP_SIGNED] = {"signed", "a panel would have broken its Signature header",
                            "Sign pages in front of wornpath, not behind it."},
        [WP_SKIP_OFF] = {"off", "the panel was switched off",
                         "Switch it on under Controls, and check that panel.mode is inline or script."},
        [WP_SKIP_POLICY] = {"csp", "panel.mode is script and its Content-Security-Policy forbids our script",
                            "Set panel.mode = inline, or allow 'self' in script-src and connect-src."},
        [WP_SKIP_FRAGMENT] =
            {"fragment", "it did not begin as a whole page does, and the client was no browser",
             "A browser that opens it does get the panel. Begin it with <!doctype html> to give "
             "every client one."},
        [WP_SKIP_NOT_TEXT] = {"not_text", "its body was empty, binary or UTF-16",
                              "Serve it as UTF-8, and declare any compression in Content-Encoding."},
    };
    return &words[skip];
}

GString *wp_liveness_text(const WpProxy *proxy) {
    WpLearnerHealth learner = wp_intake_health(proxy->intake);
    GString *text = g_string_new("ok\n");
    g_string_append_printf(text,
                           "store: %s\nstored: %" PRIu64 "\ndropped: %" PRIu64 "\nrounds: %" PRIu64 "\n",
                           learner.store_is_failing     ? "failing"
                           : learner.store_is_displaced ? "displaced"
                                                        : "working",
                           learner.stored, learner.dropped, learner.rounds);
    g_string_append_printf(text, "rescues: %u\n", learner.rescues);
    g_string_append_printf(text, "replicas: %u\n", wp_learner_role(proxy->learner).replicas);
    g_string_append_printf(text, "unstudied: %u\n", wp_count_unstudied(proxy->learner));
    return text;
}

static json_t *crawl_json(const WpCrawlState *crawl) {
    return json_pack("{sb sb si si si si ss?}", "is_running", crawl->is_running, "is_elsewhere",
                     crawl->is_elsewhere, "rounds", crawl->rounds, "read",
                     crawl->counts.pages + crawl->counts.unchanged, "failed", crawl->counts.failed, "waiting",
                     crawl->counts.waiting, "error", crawl->failures ? crawl->failure : NULL);
}

json_t *wp_api_health(const WpApiCall *call, G_GNUC_UNUSED GError **error) {
    const WpProxy *proxy = call->proxy;
    WpServerStatus status = wp_server_status(proxy);
    const guint64 *totals = status.totals.of;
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
                     "store_works", status.store_works,
                     "views_stored", (json_int_t)status.learner.stored,
                     "views_dropped", (json_int_t)status.learner.dropped,
                     "pages", status.pages,
                     "public_pages", status.public_pages,
                     "waiting_pages", status.waiting_pages,
                     "requests", (json_int_t)requests,
                     "panels", (json_int_t)totals[WP_METER_PAGES + WP_SKIP_NONE],
                     "skipped", skipped,
                     "origin_failures", (json_int_t)totals[WP_METER_ORIGIN_FAILURES],
                     "crawl", status.has_crawler ? crawl_json(&status.crawl) : json_null(),
                     "problems", wp_problems_of(proxy, &status));
    // clang-format on
}
