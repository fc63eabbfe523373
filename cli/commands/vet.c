#include <stdio.h>

#include "cli/commands/commands.h"
#include "cli/output.h"
#include "cli/serving.h"
#include "ingest/trust.h"
#include "proxy/vetting.h"

static gboolean run(WpCall *call, GError **error) {
    if (!wp_serving_read_call(call, TRUE, NULL, error) || !wp_vet_settings(call->settings, error))
        return FALSE;
    g_autoptr(WpTrust) trust = wp_trust_new(call->settings->origin.ca_file, error);
    if (!trust)
        return FALSE;
    if (call->wants_json)
        wp_print_json(json_pack("{sb}", "ok", TRUE));
    else
        puts("The settings are good.");
    return TRUE;
}

const WpCommand wp_vet_command = {
    .name = "vet",
    .arguments = "",
    .summary = "Tests the settings alone, as the service does before it starts or reloads.",
    .details = "It takes the options of serve. Unlike check, it reads no store and needs no origin.\n",
    .run = run,
};
