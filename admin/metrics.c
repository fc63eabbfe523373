/* admin/metrics.c: the server's status in Prometheus's text format. */
#include "admin/health.h"

#include <inttypes.h>

#include "core/version.h"

typedef struct {
    GString *text;
    const char *name; /* of the metric that was last begun */
} Sheet;

static void begin(Sheet *sheet, const char *name, const char *help) {
    const char *type = g_str_has_suffix(name, "_total")              ? "counter"
                       : g_str_has_suffix(name, "_duration_seconds") ? "histogram"
                                                                     : "gauge";
    sheet->name = name;
    g_string_append_printf(sheet->text, "# HELP wornpath_%s %s\n# TYPE wornpath_%s %s\n", name, help, name,
                           type);
}

/* Every label is a word of ours or a site's name, so none needs escaping. */
static void add_labelled(Sheet *sheet, const char *label, const char *word, guint64 value) {
    g_string_append_printf(sheet->text, "wornpath_%s{%s=\"%s\"} %" PRIu64 "\n", sheet->name, label, word,
                           value);
}

static void add_single(Sheet *sheet, const char *name, const char *help, guint64 value) {
    begin(sheet, name, help);
    g_string_append_printf(sheet->text, "wornpath_%s %" PRIu64 "\n", name, value);
}

static void add_durations(Sheet *sheet, const WpStats *stats) {
    begin(sheet, "request_duration_seconds", "From a request's head to the end of its answer.");
    guint64 count = 0;
    for (guint i = 0; i <= WP_LATENCY_BOUNDS; i++) {
        char bound[16] = "+Inf";
        if (i < WP_LATENCY_BOUNDS)
            g_ascii_formatd(bound, sizeof bound, "%g", (double)wp_latency_bounds[i] / G_USEC_PER_SEC);
        count += wp_http_server_count(stats->http, WP_COUNT_LATENCIES + i);
        g_string_append_printf(sheet->text, "wornpath_%s_bucket{le=\"%s\"} %" PRIu64 "\n", sheet->name, bound,
                               count);
    }
    guint64 sum = wp_http_server_count(stats->http, WP_COUNT_MICROSECONDS);
    g_string_append_printf(sheet->text,
                           "wornpath_%s_sum %" PRIu64 ".%06" PRIu64 "\nwornpath_%s_count %" PRIu64 "\n",
                           sheet->name, sum / G_USEC_PER_SEC, sum % G_USEC_PER_SEC, sheet->name, count);
}

static void add_traffic(Sheet *sheet, const WpStats *stats) {
    static const char *const classes[WP_STATUS_CLASSES] = {"none", "1xx", "2xx", "3xx", "4xx", "5xx"};
    begin(sheet, "requests_total", "Requests to the proxy by status; none if the client left first.");
    for (guint i = 0; i < WP_STATUS_CLASSES; i++)
        add_labelled(sheet, "status", classes[i], wp_http_server_count(stats->http, WP_COUNT_REQUESTS + i));
    add_durations(sheet, stats);
    begin(sheet, "relayed_bytes_total", "Bytes of relayed bodies and tunnels.");
    add_labelled(sheet, "to", "client", wp_http_server_count(stats->http, WP_COUNT_BYTES_DOWN));
    add_labelled(sheet, "to", "origin", wp_http_server_count(stats->http, WP_COUNT_BYTES_UP));
    add_single(sheet, "open_connections", "Open client connections.",
               wp_http_server_count(stats->http, WP_COUNT_CONNECTIONS));
    add_single(sheet, "origin_failures_total", "Requests to which the origin gave no usable answer.",
               stats->origin_failures);
    add_single(sheet, "panels_added_total", "Pages that were given a panel.", stats->pages[WP_SKIP_NONE]);
    begin(sheet, "panels_skipped_total", "Answers to requests for a page that were given no panel.");
    for (WpSkip skip = WP_SKIP_NONE + 1; skip < WP_SKIP_COUNT; skip++)
        add_labelled(sheet, "reason", wp_skip_words(skip)->name, stats->pages[skip]);
    add_single(sheet, "searches_total", "Requests to the search endpoint.", stats->searches);
}

static void add_crawler(Sheet *sheet, const WpCrawlState *crawl) {
    add_single(sheet, "crawl_up", "Whether the crawler's last attempt succeeded.", crawl->failures == 0);
    add_single(sheet, "crawl_rounds_total", "Rounds that the crawler has finished.", crawl->rounds);
    begin(sheet, "crawl_addresses", "Addresses in the crawler's latest round.");
    add_labelled(sheet, "state", "read", crawl->counts.pages + crawl->counts.unchanged);
    add_labelled(sheet, "state", "failed", crawl->counts.failed);
    add_labelled(sheet, "state", "waiting", crawl->counts.waiting);
}

static void add_sites(Sheet *sheet, const WpProxy *proxy) {
    g_autofree WpSiteStatus *statuses = g_new(WpSiteStatus, proxy->count);
    begin(sheet, "site_public_pages", "Each site's pages that may be shown to anyone.");
    for (guint i = 0; i < proxy->count; i++) {
        statuses[i] = wp_site_status(proxy, proxy->proxied[i].site);
        add_labelled(sheet, "site", proxy->proxied[i].site->settings->name, statuses[i].public_pages);
    }
    begin(sheet, "site_crawl_up", "Whether the last attempt of each site's crawler succeeded.");
    for (guint i = 0; i < proxy->count; i++)
        if (statuses[i].has_crawler)
            add_labelled(sheet, "site", proxy->proxied[i].site->settings->name,
                         statuses[i].crawl.failures == 0);
}

GString *wp_metrics_text(const WpProxy *proxy) {
    WpSiteStatus status = wp_site_status(proxy, NULL);
    WpLearnerHealth learner = wp_learning_status(proxy);
    Sheet sheet = {.text = g_string_new("")};
    begin(&sheet, "build_info", "The running version.");
    add_labelled(&sheet, "version", WP_VERSION, 1);
    add_single(&sheet, "start_time_seconds", "When the server started, in Unix time.",
               (guint64)proxy->stats->started / 1000);
    add_traffic(&sheet, proxy->stats);
    add_single(&sheet, "store_up", "Whether the store can be read and written.", !learner.store_is_failing);
    add_single(&sheet, "views_stored_total", "Views and other reports of readers that were stored.",
               learner.stored);
    add_single(&sheet, "views_dropped_total", "Those dropped, for want of room.", learner.dropped);
    add_single(&sheet, "pages", "Known pages.", status.pages);
    add_single(&sheet, "public_pages", "Pages that may be shown to anyone.", status.public_pages);
    if (status.has_crawler)
        add_crawler(&sheet, &status.crawl);
    if (proxy->settings->sites->len > 0)
        add_sites(&sheet, proxy);
    if (proxy->access_log)
        add_single(&sheet, "access_log_dropped_total", "Lines that the access log lost.",
                   wp_access_log_dropped(proxy->access_log));
    return sheet.text;
}
