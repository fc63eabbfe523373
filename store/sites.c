#include "store/sites.h"

#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "store/folders.h"
#include "store/rows.h"

#define MOST_MENTIONED 5

typedef struct {
    const WpUrl *home;
    WpDeclaring how;
    const char *shown; /* the remote site that is served at a stand-in; else "" */
    const char *tried; /* the same, under try alone: a server's origin may well change */
    guint32 holder;    /* 0 unless a server asks */
    WpSiteId site;     /* once it is known */
    gboolean is_new;
} Claim;

/* All that one call declares. */
typedef struct {
    Claim *items;
    guint count;
} Claims;

gboolean wp_store_add_origin(WpStore *store, WpSiteId site, const char *origin, GError **error) {
    wp_sql_begin_writing(store);
    wp_rows_add_address(store, site, origin, "/");
    wp_rows_announce_site(store, site);
    return wp_sql_end(store, error);
}

gboolean wp_store_find_site(WpStore *store, const WpUrl *url, WpSiteId *site, GError **error) {
    *site = wp_rows_find_site(store, url);
    return wp_sql_succeeded(store, error);
}

gboolean wp_store_ensure_site(WpStore *store, const WpUrl *url, WpSiteId *site, GError **error) {
    *site = wp_rows_find_site(store, url);
    if (*site)
        return wp_sql_succeeded(store, error);
    wp_sql_begin_writing(store);
    if (wp_rows_count_pages(store, 0) < store->most_pages)
        *site = wp_rows_ensure_site(store, url);
    return wp_sql_end(store, error);
}

/* Continuing a stand-in's site. */

static gboolean is_stand_in(const char *origin) {
    return g_str_equal(origin, WP_UNNAMED_ORIGIN) || wp_origin_is_loopback(origin);
}

static gboolean is_held_by_others(WpStore *store, WpSiteId site, guint32 holder) {
    return wp_sql_is_held(store, site, holder) ||
           (wp_sql_run(store, "SELECT declared = 0 FROM site WHERE id = ?1", site) &&
            wp_sql_is_held(store, 0, holder));
}

gboolean wp_site_is_held(WpStore *store, WpSiteId site) {
    return wp_sql_is_held(store, site, 0);
}

/* One of its addresses that is no stand-in, or NULL. */
static char *real_origin_of(WpStore *store, WpSiteId site) {
    char *real = NULL;
    WpRows *origins = wp_sql(store, "SELECT origin FROM site_origin WHERE site = ?1 ORDER BY origin", site);
    while (wp_sql_row(store, origins))
        if (!real && !is_stand_in(wp_sql_get_text(origins, 0)))
            real = wp_sql_copy_text(origins, 0);
    return real;
}

/* The site that the claim's home page would belong to on another origin. */
static WpSiteId site_at(WpStore *store, const Claim *claim, const char *origin) {
    return wp_rows_find_site(store, &(WpUrl){.origin = (char *)origin, .path = claim->home->path});
}

/* Whether it is known to be another site than the one that is being tried. */
static gboolean is_not_the_tried(WpStore *store, WpSiteId site, const Claim *claim) {
    if (!*claim->tried || site_at(store, claim, claim->tried) == site)
        return FALSE;
    g_autofree char *real = real_origin_of(store, site);
    return wp_sql_run(store, "SELECT tried != ?2 AND (tried != '' OR ?3 != 0) FROM site WHERE id = ?1", site,
                      claim->tried, real != NULL) != 0;
}

/* The store's only site, if that is at a stand-in. From port to port, the only declared one that is. */
static WpSiteId find_stand_in(WpStore *store, const char *origin) {
    WpSiteId found = 0;
    guint count = 0;
    WpRows *sites = wp_sql(
        store, "SELECT id, origin FROM site WHERE (SELECT count(*) FROM site) = 1 OR declared * ?1 != 0",
        is_stand_in(origin));
    while (wp_sql_row(store, sites))
        if (is_stand_in(wp_sql_get_text(sites, 1)) && count++ == 0)
            found = (WpSiteId)wp_sql_get_int(sites, 0);
    g_autofree char *real = real_origin_of(store, found);
    return count == 1 && (!real || is_stand_in(origin)) ? found : 0;
}

static WpSiteId find_tried(WpStore *store, const char *origin) {
    return (WpSiteId)wp_sql_run(store, "SELECT min(id) FROM site WHERE tried = ?1 AND tried != ''", origin);
}

static WpSiteId find_to_continue(WpStore *store, const Claim *claim) {
    WpSiteId site = find_tried(store, claim->home->origin);
    if (site)
        return site;
    site = find_tried(store, claim->shown);
    site = site ? site : site_at(store, claim, claim->shown);
    site = site ? site : find_stand_in(store, claim->home->origin);
    return site && !is_not_the_tried(store, site, claim) && !is_held_by_others(store, site, claim->holder)
               ? site
               : 0;
}

gboolean wp_store_site_to_continue(WpStore *store, const char *origin, WpSiteId *site, GError **error) {
    wp_sql_begin_reading(store);
    *site = find_to_continue(
        store, &(Claim){.home = &(WpUrl){.origin = (char *)origin, .path = "/"}, .shown = "", .tried = ""});
    return wp_sql_end(store, error);
}

/* try shows every site at one address. The last one goes back to its own, if no other site has that. */
static void vacate(WpStore *store, WpSiteId site, const char *origin) {
    g_autofree char *spare = g_strdup_printf("http://site-%u.invalid", site);
    wp_sql_run(store, "DELETE FROM site_origin WHERE site = ?1 AND origin = ?2", site, origin);
    wp_sql_run(store,
               "INSERT INTO site_origin SELECT tried, '/', id FROM site WHERE id = ?1 AND tried != ''"
               " AND NOT EXISTS (SELECT 1 FROM site_origin WHERE origin = tried)",
               site);
    g_autofree char *real = real_origin_of(store, site);
    if (!real)
        wp_rows_add_address(store, site, spare, "/");
    wp_sql_run(store, "UPDATE site SET origin = ?2 WHERE id = ?1 AND origin = ?3", site, real ? real : spare,
               origin);
    wp_rows_announce_rewrite(store);
}

/* Declaring. */

static const Claim *claim_on(const Claims *claims, WpSiteId site) {
    for (guint i = 0; site && i < claims->count; i++)
        if (claims->items[i].site == site)
            return &claims->items[i];
    return NULL;
}

static void mention_move(WpStore *store, const Claims *claims, const Claim *claim) {
    const WpUrl *home = claim->home;
    WpRows *others =
        wp_sql(store, "SELECT id, origin || home FROM site WHERE declared != 0 ORDER BY id DESC");
    for (guint mentioned = 0; mentioned < MOST_MENTIONED && wp_sql_row(store, others);) {
        WpSiteId other = (WpSiteId)wp_sql_get_int(others, 0);
        if (claim_on(claims, other) ||
            (claim->how == WP_DECLARE_NAMED && wp_sql_is_held(store, other, claim->holder)))
            continue;
        g_message("the store also holds the site %s, which is kept apart from %s%s; if they are one site, "
                  "run: wornpath move %s %s%s",
                  wp_sql_get_text(others, 1), home->origin, home->path, wp_sql_get_text(others, 1),
                  home->origin, home->path);
        mentioned++;
    }
    wp_sql_stop(others);
}

/* Whether a claim may call a site back to an origin that it once had. */
static gboolean may_return(WpStore *store, const Claims *claims, const Claim *claim, WpSiteId site) {
    return claim->how != WP_DECLARE_NAMED || !(claim_on(claims, site) || is_stand_in(claim->home->origin) ||
                                               wp_sql_is_held(store, site, claim->holder));
}

/* The stored site at the claim's address, or 0 after making way for a new one. */
static WpSiteId find_claimed(WpStore *store, const Claims *claims, const Claim *claim) {
    const char *origin = claim->home->origin;
    g_autoptr(GArray) addresses = wp_folders_list(store, origin);
    const WpSiteAddress *found = wp_folders_find(addresses, claim->home->path);
    if (addresses->len == 1 && claim->how != WP_DECLARE_NAMED)
        found = wp_site_address(addresses, 0);
    if (found && is_not_the_tried(store, found->site, claim)) {
        vacate(store, found->site, origin);
    } else if (found &&
               (g_str_equal(found->home.origin, origin) || may_return(store, claims, claim, found->site))) {
        return found->site;
    } else if (found) {
        wp_folders_drop_address(store, origin, found->folder);
    }
    gboolean is_free = addresses->len == (found ? 1 : 0);
    WpSiteId continued = is_free && claim->how == WP_DECLARE_CONTINUING ? find_to_continue(store, claim) : 0;
    if (continued)
        wp_rows_add_address(store, continued, origin, "/");
    return continued;
}

static void settle_claims(WpStore *store, const Claims *claims) {
    /* A site stays at its present address before any other claim can call it to a former one. */
    for (Claim *claim = claims->items; claim < claims->items + claims->count; claim++) {
        g_autoptr(GArray) addresses = wp_folders_list(store, claim->home->origin);
        const WpSiteAddress *found = wp_folders_find(addresses, claim->home->path);
        claim->site = found && g_str_equal(found->home.origin, found->origin) ? found->site : 0;
    }
    for (Claim *claim = claims->items; claim < claims->items + claims->count; claim++) {
        claim->site = find_claimed(store, claims, claim);
        claim->is_new = !claim->site;
        if (claim->is_new)
            claim->site = wp_folders_add_site(store, claim->home);
        if (wp_sql_run(
                store,
                "UPDATE site SET origin = ?2, home = ?3, declared = 1, tried = coalesce(nullif(?4, ''),"
                " tried) WHERE id = ?1 AND NOT (origin = ?2 AND home = ?3 AND declared != 0 AND ?4"
                " IN ('', tried)) RETURNING 1",
                claim->site, claim->home->origin, claim->home->path, claim->tried))
            wp_rows_announce_site(store, claim->site);
    }
}

/* The served site that should take the address over, because it encloses it and nobody serves it; or 0. */
static WpSiteId heir_of(WpStore *store, const Claims *claims, const WpSiteAddress *address) {
    const Claim *own = claim_on(claims, address->site);
    gboolean is_present = g_str_equal(address->home.origin, address->origin);
    if (g_str_equal(address->folder, "/") || (own && is_present))
        return 0;
    g_autofree char *outside = g_strndup(address->folder, strlen(address->folder) - 1);
    const Claim *heir =
        claim_on(claims, wp_rows_find_site(store, &(WpUrl){.origin = address->origin, .path = outside}));
    return heir && g_str_equal(heir->home->origin, address->origin) &&
                   !(is_present && wp_sql_is_held(store, address->site, heir->holder))
               ? heir->site
               : 0;
}

/* Whether there are any to take. Outer folders come first, so those inside them find their heir too. */
static gboolean take_back_folders(WpStore *store, const Claims *claims, gboolean only_looks) {
    g_autoptr(GArray) addresses =
        wp_folders_list(store, claims->count == 1 ? claims->items->home->origin : NULL);
    gboolean has_any = FALSE;
    for (guint i = 0; i < addresses->len; i++) {
        const WpSiteAddress *address = wp_site_address(addresses, i);
        WpSiteId heir = heir_of(store, claims, address);
        has_any |= heir != 0;
        if (!heir || only_looks)
            continue;
        if (g_str_equal(address->home.origin, address->origin))
            wp_folders_take_back(store, address, heir);
        else
            wp_folders_drop_address(store, address->origin, address->folder);
    }
    return has_any;
}

static gboolean are_settled(WpStore *store, const Claims *claims) {
    for (Claim *claim = claims->items; claim < claims->items + claims->count; claim++)
        if (!(claim->site = (WpSiteId)wp_sql_run(
                  store,
                  "SELECT id FROM site WHERE origin = ?1 AND home = ?2 AND declared != 0 AND ?3"
                  " IN ('', tried)",
                  claim->home->origin, claim->home->path, claim->tried)))
            return FALSE;
    return TRUE;
}

static gboolean declare(WpStore *store, const Claims *claims, gboolean serves, GError **error) {
    /* A restart at the same addresses writes nothing, so it works on a locked or full store. */
    if (are_settled(store, claims) && !(serves && take_back_folders(store, claims, TRUE)))
        return wp_sql_succeeded(store, error);
    wp_sql_lift_timeout(store, TRUE); /* many pages may change site */
    wp_sql_begin_writing(store);
    settle_claims(store, claims);
    if (serves)
        take_back_folders(store, claims, FALSE);
    gboolean ok = wp_sql_end(store, error);
    wp_sql_lift_timeout(store, FALSE);
    return wp_sql_succeeded(store, ok ? error : NULL) && ok;
}

gboolean wp_store_declare_site(WpStore *store, const WpUrl *home, WpDeclaring how, WpSiteId *site,
                               GError **error) {
    Claim claim = {.home = home, .how = how, .shown = "", .tried = ""};
    const Claims claims = {&claim, 1};
    if (!declare(store, &claims, FALSE, error))
        return FALSE;
    *site = claim.site;
    if (claim.is_new && how == WP_DECLARE_CONTINUING)
        mention_move(store, &claims, &claim);
    return wp_sql_succeeded(store, error);
}

static Claim claim_for(const WpServedSite *served, gboolean is_alone, guint32 holder) {
    if (served->is_named || !is_alone)
        return (Claim){
            .home = served->home, .how = WP_DECLARE_NAMED, .shown = "", .tried = "", .holder = holder};
    gboolean shows_remote =
        served->upstream && is_stand_in(served->home->origin) && !is_stand_in(served->upstream);
    const char *shown = shows_remote ? served->upstream : "";
    return (Claim){.home = served->home,
                   .how = WP_DECLARE_CONTINUING,
                   .shown = shown,
                   .tried = served->is_trial ? shown : "",
                   .holder = holder};
}

static gboolean are_distinct(const Claims *claims, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const Claim *claim = claims->items; claim < claims->items + claims->count; claim++) {
        g_autofree char *folder = wp_folder_of(claim->home->path);
        if (!g_hash_table_add(seen, g_strconcat(claim->home->origin, folder, NULL)))
            return wp_refuse(error, "two sites are at %s%s; give each a host or a folder of its own",
                             claim->home->origin, folder);
    }
    return TRUE;
}

gboolean wp_store_serve_sites(WpStore *store, const WpServedSite *sites, guint count, WpSiteId *ids,
                              GError **error) {
    /* Containers number their processes alike. */
    guint32 holder = (guint32)((sites->started * 65599 + getpid()) % (G_MAXINT32 - 1)) + 1;
    g_autofree Claim *items = g_new0(Claim, count);
    Claims claims = {items, 0};
    for (guint i = 0; i < count; i++)
        if (sites[i].home)
            items[claims.count++] = claim_for(&sites[i], count == 1, holder);
    if (claims.count && !(are_distinct(&claims, error) && declare(store, &claims, TRUE, error)))
        return FALSE;
    for (guint i = 0, next = 0; i < count; i++)
        ids[i] = sites[i].home ? items[next++].site : 0;
    wp_sql_hold(store, ids, count, holder);
    /* Among sections, only a new one may be a stored site under another address. */
    for (const Claim *claim = items; !sites->is_trial && claim < items + claims.count; claim++)
        if (claim->is_new || claim->how != WP_DECLARE_NAMED) {
            mention_move(store, &claims, claim);
            break;
        }
    return wp_sql_succeeded(store, error);
}
