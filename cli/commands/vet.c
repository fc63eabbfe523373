#include <stdio.h>

#include "cli/call.h"
#include "cli/output.h"
#include "cli/serving.h"
#include "cli/validation.h"
#include "ingest/trust.h"

static gboolean run(WpCall *call, GError **error) {
    if (!wp_serving_read_call(call, TRUE, NULL, error) || !wp_validate_settings(call->settings, error) ||
        !wp_validate_authorities(call->settings, error))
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
