#include "cli/commands/commands.h"
#include "cli/inquiry.h"
#include "cli/output.h"
#include "proxy/admin/api/traffic.h"

static gboolean run(WpCall *call, GError **error) {
    g_autofree char *from = NULL;
    g_autofree char *to = NULL;
    g_autofree char *limit = NULL;
    const GOptionEntry options[] = {
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &from, "The first day, in UTC", "YYYY-MM-DD"},
        {"to", 0, 0, G_OPTION_ARG_FILENAME, &to, "The last day", "YYYY-MM-DD"},
        {"limit", 0, 0, G_OPTION_ARG_FILENAME, &limit, "Rows in each list (default: 25)", "N"},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(WpInquiry) inquiry = {0};
    if (!wp_call_read(call, options, NULL, error) ||
        !wp_inquiry_open(&inquiry, call->settings,
                         (const char *[]){"from", from, "to", to, "limit", limit, NULL}, error))
        return FALSE;
    json_auto_t *report = wp_api_findings(&inquiry.call, error);
    if (!report)
        return FALSE;
    json_object_set_new(report, "overview", wp_api_overview(&inquiry.call, error));
    wp_print_json(json_incref(report));
    return TRUE;
}

const WpCommand wp_report_command = {
    .name = "report",
    .arguments = "",
    .summary = "Says which links the site lacks, and where its readers get lost.",
    .run = run,
};
