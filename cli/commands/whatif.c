#include "cli/commands/commands.h"
#include "core/error.h"

static gboolean run(G_GNUC_UNUSED WpCall *call, GError **error) {
    return wp_fail(error, "this command is not built yet");
}

const WpCommand wp_whatif_command = {.name = "whatif", .summary = "Not built yet.", .run = run};
