#include <stdio.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/output.h"
#include "cli/owner.h"
#include "cli/probe.h"
#include "cli/serving.h"
#include "core/error.h"
#include "proxy/members_check.h"
#include "proxy/vetting.h"
#include "store/location.h"

typedef struct {
    gboolean store_exists;
    guint pages, public_pages, waiting_pages;
    guint64 links;
} Findings;

static gboolean check_store(const WpSettings *settings, Findings *findings, GError **error) {
    if (!wp_store_exists(settings->store.db, &findings->store_exists, error))
        return FALSE;
    if (!findings->store_exists) {
        g_autofree char *folder = g_path_get_dirname(settings->store.db);
        return wp_location_is_url(settings->store.db) || access(folder, W_OK | X_OK) == 0 ||
               wp_fail(error, "%s cannot be made in %s; name a place that this user can write with --db",
                       settings->store.db, folder);
    }
    g_auto(WpOwner) owner = {.may_lack_site = TRUE};
    if (!wp_owner_open(&owner, settings, error) || !wp_store_check(owner.store, error))
        return FALSE;
    for (WpPageId id = 1; id < owner.map->pages->len; id++) {
        const WpPage *page = wp_map_page(owner.map, id);
        if (!wp_may_show(page, &owner.audience))
            continue;
        findings->pages++;
        findings->public_pages += wp_visibility_of(page) == WP_VISIBILITY_PUBLIC;
        findings->links += page->links.count;
    }
    for (WpSiteId id = 1; id < owner.map->sites->len; id++)
        findings->waiting_pages += wp_map_site(owner.map, id) ? wp_map_site(owner.map, id)->waiting_pages : 0;
    return TRUE;
}

static gboolean check_members(const WpSettings *settings, WpTrust *trust, GError **error) {
    g_auto(WpUrl) origin = {0};
    g_auto(WpUrl) site = {0};
    return wp_vet_addresses(settings, &origin, &site, error) &&
           wp_members_check_test(&(WpMembersSite){.settings = settings,
                                                  .origin = origin.origin,
                                                  .site = site.origin,
                                                  .trust = trust,
                                                  .may_be_down = TRUE},
                                 error);
}

static void print_findings(const WpCall *call, const Findings *findings) {
    if (call->wants_json) {
        wp_print_json(json_pack("{sb sb si si si sI}", "ok", TRUE, "store_exists", findings->store_exists,
                                "pages", findings->pages, "public_pages", findings->public_pages,
                                "waiting_pages", findings->waiting_pages, "links",
                                (json_int_t)findings->links));
        return;
    }
    g_autofree char *store = wp_location_shown(call->settings->store.db);
    puts("The settings are good.");
    if (*call->settings->server.origin)
        puts("The origin answers.");
    if (*call->settings->server.origin && *call->settings->members.check)
        puts("members.check refuses strangers.");
    if (findings->store_exists)
        printf("The store is whole: %u pages, %u of them public, and %" G_GUINT64_FORMAT " learned links.\n",
               findings->pages, findings->public_pages, findings->links);
    else
        printf("%s %s; serve or crawl will make it.\n", store,
               wp_location_is_url(store) ? "holds no store yet" : "does not exist yet");
    if (*call->settings->server.origin || findings->waiting_pages)
        wp_serving_ask_about_address_rules(call->settings, findings->waiting_pages);
}

static gboolean run(WpCall *call, GError **error) {
    if (!wp_serving_read_call(call, TRUE, NULL, error))
        return FALSE;
    WpSettings as_served = *call->settings;
    const char *origin = as_served.server.origin;
    if (!*origin) /* here, as for other commands, --site alone only names a site in the store */
        as_served.server.site = as_served.server.origin;
    if (!wp_vet_settings(&as_served, error))
        return FALSE;
    g_autoptr(WpTrust) trust = wp_trust_new(as_served.origin.ca_file, error);
    Findings findings = {0};
    if (!trust || !check_store(call->settings, &findings, error) ||
        (*origin && !wp_probe_connect(call->settings, origin, error)) ||
        (*origin && *as_served.members.check && !check_members(&as_served, trust, error)))
        return FALSE;
    print_findings(call, &findings);
    return TRUE;
}

const WpCommand wp_check_command = {
    .name = "check",
    .arguments = "",
    .summary = "Tests the settings, the store and the origin, and changes nothing.",
    .details = "It takes the options of serve.\n",
    .run = run,
};
