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

/* Every label is a word of ours, so none needs escaping. */
static void add_labelled(Sheet *sheet, const char *label, const char *word, guint64 value) {
    g_string_append_printf(sheet->text, "wornpath_%s{%s=\"%s\"} %" PRIu64 "\n", sheet->name, label, word,
                           value);
}

static void add_single(Sheet *sheet, const char *name, const char *help, guint64 value) {
    begin(sheet, name, help);
    g_string_append_printf(sheet->text, "wornpath_%s %" PRIu64 "\n", name, value);
}

static void add_durations(Sheet *sheet, const WpTotals *totals) {
    begin(sheet, "request_duration_seconds", "From a request's head to the end of its answer.");
    guint64 count = 0;
    for (guint i = 0; i <= WP_DURATION_BOUNDS; i++) {
        char bound[16] = "+Inf";
        if (i < WP_DURATION_BOUNDS)
            g_ascii_formatd(bound, sizeof bound, "%g", (double)wp_duration_bounds[i] / G_USEC_PER_SEC);
        count += totals->of[WP_METER_DURATIONS + i];
        g_string_append_printf(sheet->text, "wornpath_%s_bucket{le=\"%s\"} %" PRIu64 "\n", sheet->name, bound,
                               count);
    }
    guint64 sum = totals->of[WP_METER_MICROSECONDS];
    g_string_append_printf(sheet->text,
                           "wornpath_%s_sum %" PRIu64 ".%06" PRIu64 "\nwornpath_%s_count %" PRIu64 "\n",
                           sheet->name, sum / G_USEC_PER_SEC, sum % G_USEC_PER_SEC, sheet->name, count);
}

static void add_traffic(Sheet *sheet, const WpTotals *totals) {
    static const char *const classes[WP_STATUS_CLASSES] = {"none", "1xx", "2xx", "3xx", "4xx", "5xx"};
    begin(sheet, "requests_total", "Requests to the proxy by status; none if the client left first.");
    for (guint i = 0; i < WP_STATUS_CLASSES; i++)
        add_labelled(sheet, "status", classes[i], totals->of[WP_METER_REQUESTS + i]);
    add_durations(sheet, totals);
    begin(sheet, "relayed_bytes_total", "Bytes of relayed bodies and tunnels.");
    add_labelled(sheet, "to", "client", totals->of[WP_METER_BYTES_DOWN]);
    add_labelled(sheet, "to", "origin", totals->of[WP_METER_BYTES_UP]);
    add_single(sheet, "open_connections", "Open client connections.", totals->of[WP_METER_CONNECTIONS]);
    add_single(sheet, "origin_failures_total", "Requests to which the origin gave no usable answer.",
               totals->of[WP_METER_ORIGIN_FAILURES]);
    add_single(sheet, "panels_added_total", "Pages that were given a panel.", totals->of[WP_METER_PAGES]);
    begin(sheet, "panels_skipped_total", "Answers to requests for a page that were given no panel.");
    for (WpSkip skip = WP_SKIP_NONE + 1; skip < WP_SKIP_COUNT; skip++)
        add_labelled(sheet, "reason", wp_skip_words(skip)->name, totals->of[WP_METER_PAGES + skip]);
    add_single(sheet, "searches_total", "Requests to the search endpoint.", totals->of[WP_METER_SEARCHES]);
}

static void add_crawler(Sheet *sheet, const WpCrawlState *crawl) {
    add_single(sheet, "crawl_up", "Whether the crawler's last attempt succeeded.", crawl->failures == 0);
    add_single(sheet, "crawl_rounds_total", "Rounds that the crawler has finished.", crawl->rounds);
    begin(sheet, "crawl_addresses", "Addresses in the crawler's latest round.");
    add_labelled(sheet, "state", "read", crawl->counts.pages + crawl->counts.unchanged);
    add_labelled(sheet, "state", "failed", crawl->counts.failed);
    add_labelled(sheet, "state", "waiting", crawl->counts.waiting);
}

GString *wp_metrics_text(const WpProxy *proxy) {
    WpServerStatus status = wp_server_status(proxy);
    Sheet sheet = {.text = g_string_new("")};
    begin(&sheet, "build_info", "The running version.");
    add_labelled(&sheet, "version", WP_VERSION, 1);
    add_single(&sheet, "start_time_seconds", "When the server started, in Unix time.",
               (guint64)proxy->started / 1000);
    add_traffic(&sheet, &status.totals);
    add_single(&sheet, "store_up", "Whether the store can be read and written.", (guint64)status.store_works);
    add_single(&sheet, "views_stored_total", "Views and other reports of readers that were stored.",
               status.learner.stored);
    add_single(&sheet, "views_dropped_total", "Those dropped, for want of room.", status.learner.dropped);
    add_single(&sheet, "pages", "Known pages.", status.pages);
    add_single(&sheet, "public_pages", "Pages that may be shown to anyone.", status.public_pages);
    if (status.has_crawler)
        add_crawler(&sheet, &status.crawl);
    if (proxy->access_log)
        add_single(&sheet, "access_log_dropped_total", "Lines that the access log lost.",
                   status.dropped_lines);
    return sheet.text;
}
