#include <stdio.h>

#include "cli/call.h"
#include "cli/output.h"
#include "store/transfer.h"

static gboolean run(WpCall *call, GError **error) {
    if (!wp_call_read(call, NULL, NULL, error))
        return FALSE;
    g_autoptr(WpStore) store = wp_store_open(call->settings->store.db, WP_STORE_AS_IT_IS, error);
    if (!store || !wp_store_backup(store, call->arguments[0], error))
        return FALSE;
    g_autofree char *file = wp_printable(call->arguments[0]);
    if (call->wants_json)
        wp_print_json(json_pack("{ss}", "backup", file));
    else
        printf("The store is copied to %s.\n", file);
    return TRUE;
}

const WpCommand wp_backup_command = {
    .name = "backup",
    .arguments = "FILE",
    .summary = "Copies the store to a new file, also while a server runs.",
    .details = "The copy leaves out the visitor keys. To restore it, start the server with --db FILE.\n",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
