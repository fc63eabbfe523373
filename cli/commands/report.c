#include <stdio.h>

#include "admin/api/api.h"
#include "cli/commands/commands.h"
#include "cli/inquiry.h"
#include "cli/output.h"
#include "cli/report/wording.h"
#include "core/error.h"

typedef struct {
    char *from, *to, *limit, *html;
} Options;

static void options_clear(Options *options) {
    g_free(options->from);
    g_free(options->to);
    g_free(options->limit);
    g_free(options->html);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static void print_lines(const char *text) {
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *printable = wp_printable(*line);
        printf("     %s\n", printable);
    }
}

static void print_row(guint number, const WpReportRow *row, const char *unit) {
    g_autofree char *ends = g_strjoin(" → ", row->first.title, row->second.title, NULL);
    g_autofree char *printable = wp_printable(ends);
    printf("\n%3u. %s  (%s %s)\n", number, printable, row->figure, unit);
    print_lines(row->first.url);
    print_lines(row->detail);
    print_lines(row->paths);
    print_lines(row->html);
}

static void print_report(const WpReport *report) {
    printf("What to fix on %s\n%s\n\n", report->site, report->period);
    for (guint i = 0; i < report->figures->len; i++) {
        const WpReportFigure *figure = &g_array_index(report->figures, WpReportFigure, i);
        printf("%12s  %s\n", figure->value, figure->label);
    }
    if (report->comparison) {
        puts("\nDoes the panel help?");
        print_lines(report->comparison);
    }
    for (guint i = 0; i < report->lists->len; i++) {
        const WpReportList *list = &g_array_index(report->lists, WpReportList, i);
        printf("\n%s: %s\n", list->heading, list->rows->len ? list->meaning : list->if_empty);
        for (guint row = 0; row < list->rows->len; row++)
            print_row(row + 1, &g_array_index(list->rows, WpReportRow, row), list->unit);
    }
}

static gboolean write_page(const WpReport *report, const WpSettings *settings, const char *file,
                           GError **error) {
    g_autoptr(GString) page = wp_render_report(report);
    return wp_write_page(page, file, settings->store.db, error);
}

static const char *name_of_site(const WpApiCall *call) {
    const WpMapSite *site =
        call->period.site ? wp_map_site(call->map, call->period.site) : wp_map_only_site(call->map);
    return call->origin ? wp_origin_authority(call->origin)
           : site       ? wp_origin_authority(site->origin)
                        : "your sites";
}

static json_t *gather(const WpApiCall *call, const Options *options, GError **error) {
    json_auto_t *answer = wp_api_findings(call, error);
    json_auto_t *overview = answer ? wp_api_overview(call, error) : NULL;
    json_auto_t *comparison = overview ? wp_api_comparison(call, error) : NULL;
    if (!comparison)
        return NULL;
    json_object_update_new(answer, json_pack("{ss? ss? sO sO}", "from", options->from, "to", options->to,
                                             "overview", overview, "comparison", comparison));
    return json_incref(answer);
}

static gboolean run(WpCall *call, GError **error) {
    g_auto(Options) options = {0};
    const GOptionEntry entries[] = {
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &options.html,
         "Writes one self-contained page; - is standard output", "FILE"},
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &options.from, "The first day, in UTC", "YYYY-MM-DD"},
        {"to", 0, 0, G_OPTION_ARG_FILENAME, &options.to, "The last day", "YYYY-MM-DD"},
        {"limit", 0, 0, G_OPTION_ARG_FILENAME, &options.limit,
         "Rows in each list (default: 25, and 5 in the terminal)", "N"},
        G_OPTION_ENTRY_NULL,
    };
    if (!wp_call_read(call, entries, NULL, error))
        return FALSE;
    gboolean is_for_terminal = !call->wants_json && !options.html;
    const char *limit = options.limit || !is_for_terminal ? options.limit : "5";
    g_auto(WpInquiry) inquiry = {0};
    if (!wp_inquiry_open(&inquiry, call->settings,
                         (const char *[]){"from", options.from, "to", options.to, "limit", limit, NULL},
                         error))
        return FALSE;
    json_auto_t *answer = gather(&inquiry.call, &options, error);
    if (!answer)
        return FALSE;
    g_auto(WpReport) report = wp_word_report(answer, name_of_site(&inquiry.call));
    if (options.html && !write_page(&report, call->settings, options.html, error))
        return FALSE;
    if (call->wants_json)
        wp_print_json(json_incref(answer));
    if (is_for_terminal)
        print_report(&report);
    return TRUE;
}

const WpCommand wp_report_command = {
    .name = "report",
    .arguments = "",
    .summary = "Says which links the site lacks, and where its readers get lost.",
    .details =
        "It needs no server: import a log, then report --html report.html. Unlisted pages are named too.\n",
    .run = run,
};
