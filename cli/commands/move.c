#include <stdio.h>

#include "cli/call.h"
#include "cli/output.h"
#include "core/error.h"
#include "store/moving.h"

static gboolean run(WpCall *call, GError **error) {
    g_auto(WpUrl) from = {0};
    g_auto(WpUrl) to = {0};
    if (!wp_call_read(call, NULL, NULL, error) || !wp_url_parse_site(&from, call->arguments[0], error) ||
        !wp_url_parse_site(&to, call->arguments[1], error))
        return FALSE;
    g_autofree char *old = g_strconcat(from.origin, from.path, NULL);
    g_autofree char *new = g_strconcat(to.origin, to.path, NULL);
    if (g_str_equal(old, new))
        return wp_refuse(error, "both addresses are %s; give the old one, and then the new one", old);
    WpFollowPlan plan = wp_settings_follow_plan(call->settings);
    WpMoveCounts counts = {0};
    g_autoptr(WpStore) store = wp_store_open(call->settings->store.db, WP_STORE_EXISTING, error);
    if (!store || !wp_store_move_site(store, &from, &to, call->all->sites->len > 0, &plan, &counts, error))
        return FALSE;
    if (call->wants_json) {
        wp_print_json(json_pack("{ss si si}", "site", new, "pages", counts.pages, "merged", counts.merged));
        return TRUE;
    }
    printf("%u %s moved to %s", counts.pages, counts.pages == 1 ? "page is" : "pages are", new);
    if (counts.merged)
        printf(", and merged with %u that it had already", counts.merged);
    puts(".");
    return TRUE;
}

const WpCommand wp_move_command = {
    .name = "move",
    .arguments = "OLD NEW",
    .summary = "Says that a site now has another address.",
    .details =
        "Its pages, views, votes and rules go with it, and are merged with any that the new address has.\n"
        "  wornpath move https://example.org/docs/ https://docs.example.org/\n",
    .least_arguments = 2,
    .most_arguments = 2,
    .run = run,
};
