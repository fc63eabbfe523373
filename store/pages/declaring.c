#include "store/pages/declaring.h"

#include <unistd.h>

#include "store/rows.h"

#define MOST_MENTIONED 5

typedef struct {
    const WpUrl *home;
    gboolean may_continue;
    const char *shown; /* the remote site that is served at a stand-in; else "" */
    const char *tried; /* the same, under try alone: a server's origin may well change */
    guint32 holder;    /* 0 unless a server asks */
} Claim;

gboolean wp_origin_is_stand_in(const char *origin) {
    return g_str_equal(origin, WP_UNNAMED_ORIGIN) || wp_origin_is_loopback(origin);
}

static gboolean is_held_by_others(WpStore *store, WpSiteId site, guint32 holder) {
    return wp_sql_is_held(store, site, holder) ||
           (wp_sql_run(store, "SELECT declared = 0 FROM site WHERE id = ?1", wp_sql_int(site)) &&
            wp_sql_is_held(store, 0, holder));
}

gboolean wp_site_is_held(WpStore *store, WpSiteId site) {
    return wp_sql_is_held(store, site, 0);
}

/* One of its addresses that is no stand-in, or NULL. */
static char *real_origin_of(WpStore *store, WpSiteId site) {
    char *real = NULL;
    WpRows *origins =
        wp_sql(store, "SELECT origin FROM site_origin WHERE site = ?1 ORDER BY origin", wp_sql_int(site));
    while (wp_sql_row(store, origins))
        if (!real && !wp_origin_is_stand_in(wp_sql_get_text(origins, 0)))
            real = wp_sql_copy_text(origins, 0);
    return real;
}

/* Whether it is known to be another site than the one that is being tried. */
static gboolean is_not_the_tried(WpStore *store, WpSiteId site, const char *tried) {
    if (!*tried || wp_rows_find_site(store, tried) == site)
        return FALSE;
    g_autofree char *real = real_origin_of(store, site);
    return wp_sql_run(store, "SELECT tried != ?2 AND (tried != '' OR ?3 != 0) FROM site WHERE id = ?1",
                      wp_sql_int(site), wp_sql_text(tried), wp_sql_int(real != NULL)) != 0;
}

/* The store's only site, if that is at a stand-in. From port to port, the only declared one that is. */
static WpSiteId find_stand_in(WpStore *store, const char *origin) {
    WpSiteId found = 0;
    guint count = 0;
    WpRows *sites = wp_sql(
        store, "SELECT id, origin FROM site WHERE (SELECT count(*) FROM site) = 1 OR declared * ?1 != 0",
        wp_sql_int(wp_origin_is_stand_in(origin)));
    while (wp_sql_row(store, sites))
        if (wp_origin_is_stand_in(wp_sql_get_text(sites, 1)) && count++ == 0)
            found = (WpSiteId)wp_sql_get_int(sites, 0);
    g_autofree char *real = real_origin_of(store, found);
    return count == 1 && (!real || wp_origin_is_stand_in(origin)) ? found : 0;
}

static WpSiteId find_tried(WpStore *store, const char *origin) {
    return (WpSiteId)wp_sql_run(store, "SELECT min(id) FROM site WHERE tried = ?1 AND tried != ''",
                                wp_sql_text(origin));
}

static WpSiteId find_to_continue(WpStore *store, const Claim *claim) {
    WpSiteId site = find_tried(store, claim->home->origin);
    if (site)
        return site;
    site = find_tried(store, claim->shown);
    site = site ? site : wp_rows_find_site(store, claim->shown);
    site = site ? site : find_stand_in(store, claim->home->origin);
    return site && !is_not_the_tried(store, site, claim->tried) &&
                   !is_held_by_others(store, site, claim->holder)
               ? site
               : 0;
}

gboolean wp_store_site_to_continue(WpStore *store, const char *origin, WpSiteId *site, GError **error) {
    wp_sql_begin_reading(store);
    *site = find_to_continue(store, &(Claim){&(WpUrl){.origin = (char *)origin}, TRUE, "", "", 0});
    return wp_sql_end(store, error);
}

/* try shows every site at one address. The last one goes back to its own, if no other site has that. */
static void vacate(WpStore *store, WpSiteId id, const char *origin) {
    WpSqlValue site = wp_sql_int(id);
    g_autofree char *spare = g_strdup_printf("http://site-%u.invalid", id);
    wp_sql_run(store, "DELETE FROM site_origin WHERE origin = ?1", wp_sql_text(origin));
    wp_sql_run(store,
               "INSERT INTO site_origin SELECT tried, id FROM site WHERE id = ?1 AND tried != '' ON CONFLICT "
               "DO NOTHING",
               site);
    g_autofree char *real = real_origin_of(store, id);
    WpSqlValue own = wp_sql_text(real ? real : spare);
    wp_sql_run(store, "INSERT INTO site_origin VALUES (?1, ?2) ON CONFLICT DO NOTHING", own, site);
    wp_sql_run(store, "UPDATE site SET origin = ?2 WHERE id = ?1 AND origin = ?3", site, own,
               wp_sql_text(origin));
    wp_rows_announce_rewrite(store);
}

static void mention_move(WpStore *store, const WpUrl *home, WpSiteId site) {
    WpRows *others = wp_sql(
        store,
        "SELECT id, origin || home FROM site WHERE id != ?1 AND declared != 0 ORDER BY id DESC LIMIT ?2",
        wp_sql_int(site), wp_sql_int(MOST_MENTIONED));
    while (wp_sql_row(store, others))
        g_message("the store also holds the site %s, which is kept apart from %s%s; if they are one site, "
                  "run: wornpath move %s %s%s",
                  wp_sql_get_text(others, 1), home->origin, home->path, wp_sql_get_text(others, 1),
                  home->origin, home->path);
}

static gboolean declare(WpStore *store, const Claim *claim, WpSiteId *site, GError **error) {
    WpSqlValue origin = wp_sql_text(claim->home->origin);
    WpSqlValue path = wp_sql_text(claim->home->path);
    WpSqlValue tried = wp_sql_text(claim->tried);
    /* A restart at the same address writes nothing, so it works on a locked or full store. */
    *site = (WpSiteId)wp_sql_run(
        store, "SELECT id FROM site WHERE origin = ?1 AND home = ?2 AND declared != 0 AND ?3 IN ('', tried)",
        origin, path, tried);
    if (*site)
        return wp_sql_succeeded(store, error);
    wp_sql_begin_writing(store);
    *site = wp_rows_find_site(store, claim->home->origin);
    if (*site && is_not_the_tried(store, *site, claim->tried)) {
        vacate(store, *site, claim->home->origin);
        *site = 0;
    }
    if (!*site && claim->may_continue && (*site = find_to_continue(store, claim)))
        wp_sql_run(store, "INSERT INTO site_origin VALUES (?1, ?2)", origin, wp_sql_int(*site));
    gboolean is_new = !*site;
    *site = wp_rows_ensure_site(store, claim->home->origin);
    wp_sql_run(store,
               "UPDATE site SET origin = ?2, home = ?3, declared = 1, tried = coalesce(nullif(?4, ''), "
               "tried) WHERE id = ?1",
               wp_sql_int(*site), origin, path, tried);
    wp_rows_announce_site(store, *site);
    if (is_new && claim->may_continue && !claim->holder)
        mention_move(store, claim->home, *site);
    return wp_sql_end(store, error);
}

gboolean wp_store_declare_site(WpStore *store, const WpUrl *home, gboolean may_continue, WpSiteId *site,
                               GError **error) {
    return declare(store, &(Claim){home, may_continue, "", "", 0}, site, error);
}

gboolean wp_store_serve_site(WpStore *store, const WpServedSite *served, WpSiteId *site, GError **error) {
    /* Containers number their processes alike. */
    guint32 holder = (guint32)((served->started * 65599 + getpid()) % (G_MAXINT32 - 1)) + 1;
    *site = 0;
    if (served->home) {
        gboolean shows_remote =
            wp_origin_is_stand_in(served->home->origin) && !wp_origin_is_stand_in(served->upstream);
        const char *shown = shows_remote ? served->upstream : "";
        if (!declare(store, &(Claim){served->home, TRUE, shown, served->is_trial ? shown : "", holder}, site,
                     error))
            return FALSE;
        if (!served->is_trial)
            mention_move(store, served->home, *site);
    }
    wp_sql_hold(store, *site, holder);
    return wp_sql_succeeded(store, error);
}
