#include "cli/commands/commands.h"
#include "cli/serving.h"

static gboolean run(WpCall *call, GError **error) {
    static const char *const defaults[] = {WP_TRIAL_KEYS, NULL};
    if (!wp_serving_read_call(call, FALSE, defaults, error))
        return FALSE;
    call->settings->is_trial = TRUE;
    wp_serving_hold_signals();
    WpServer *server = wp_server_open(call->settings, error);
    return server && wp_serving_run(call, server, NULL, error);
}

const WpCommand wp_browse_command = {
    .name = "browse",
    .arguments = "",
    .summary = "Runs a forward proxy for one person.",
    .details = "Set the printed address as your browser's proxy.\n",
    .run = run,
};
