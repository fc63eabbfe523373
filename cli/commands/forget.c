#include <stdio.h>
#include <string.h>

#include "cli/call.h"
#include "cli/output.h"
#include "cli/owner.h"
#include "core/error.h"
#include "store/forgetting.h"

/* Another site's pages go only if the prefix lies in that site, since forgetting cannot be undone. */
static void mention_inner_sites(const WpMap *map, const WpMapSite *site, const WpUrl *prefix) {
    const GArray *folders = g_hash_table_lookup(map->origins, prefix->origin);
    for (guint i = 0; folders && i < folders->len; i++) {
        const WpSiteFolder *inner = &g_array_index(folders, WpSiteFolder, i);
        if (inner->site != site && g_str_has_prefix(inner->folder, prefix->path))
            g_message("%s%s is another site, and is kept; to forget it, run: wornpath forget %s%s",
                      prefix->origin, inner->folder, prefix->origin, inner->folder);
    }
}

static gboolean run(WpCall *call, GError **error) {
    g_auto(WpOwner) owner = {.writes = TRUE};
    g_auto(WpUrl) prefix = {0};
    if (!wp_call_read(call, NULL, NULL, error))
        return FALSE;
    /* An empty or relative prefix would resolve to the home page, and take the whole site with it. */
    const char *text = call->arguments[0];
    if (*text != '/' && !strstr(text, "://"))
        return wp_refuse(error, "\"%s\" is no prefix; give an address, or a path that begins with /", text);
    if (!wp_owner_open(&owner, call->settings, error) || !wp_owner_parse_url(&owner, text, &prefix, error))
        return FALSE;
    const WpMapSite *site = wp_map_find_site(owner.map, &prefix);
    mention_inner_sites(owner.map, site, &prefix);
    if (!site)
        return wp_fail(error, "%s holds no site %s; wornpath export pages shows what it holds",
                       wp_store_name(owner.store), prefix.origin);
    /* "/dir/index.html", "/dir/#top" and "/dir/?utm_source=x" all become "/dir/", but mean that page alone.
     */
    gboolean only_it =
        prefix.spelling || strchr(text, '#') || (strchr(text, '?') && !strchr(prefix.path, '?'));
    guint pages = 0;
    if (!wp_store_forget_pages(owner.store, owner.map, site->id, prefix.path, only_it, &pages, error))
        return FALSE;
    if (call->wants_json)
        wp_print_json(json_pack("{si}", "pages", pages));
    else
        printf("%u %s forgotten.\n", pages, pages == 1 ? "page is" : "pages are");
    return TRUE;
}

const WpCommand wp_forget_command = {
    .name = "forget",
    .arguments = "URL-PREFIX",
    .summary = "Removes pages from the store, with their text, views and votes.",
    .details = "Every page whose address begins with the prefix goes, from a running server too. A page that "
               "is still\n"
               "public comes back at the next crawl, unless crawl.exclude names it.\n",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
