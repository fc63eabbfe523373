#include <stdio.h>

#include "cli/call.h"
#include "cli/output.h"
#include "store/store.h"
#include "store/transfer.h"

static gboolean run(WpCall *call, GError **error) {
    if (!wp_call_read(call, NULL, NULL, error))
        return FALSE;
    g_auto(WpProgress) progress = {.label = "Copying"};
    WpTransfer transfer = {.show_progress = wp_progress_show, .data = &progress};
    g_autoptr(WpStore) store = wp_store_open_to_read(call->settings->store.db, error);
    if (!store || !wp_store_transfer(store, call->arguments[0], &transfer, error))
        return FALSE;
    wp_progress_clear(&progress);
    g_autofree char *shown = wp_location_shown(call->arguments[0]);
    g_autofree char *target = wp_printable(shown);
    if (call->wants_json)
        wp_print_json(json_pack("{ss sI}", "copy", target, "rows", (json_int_t)transfer.rows));
    else
        printf("The store is copied to %s: %" G_GUINT64_FORMAT " rows.\n", target, transfer.rows);
    return TRUE;
}

const WpCommand wp_copy_command = {
    .name = "copy",
    .arguments = "FILE|URL",
    .summary = "Copies the whole store from SQLite to PostgreSQL, or back.",
    .details =
        "It copies from --db to a file or postgresql:// URL, which must be a new or empty store. Stop the\n"
        "servers first: what they learn after the copy has begun is not in it.\n",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
