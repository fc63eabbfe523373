#include "store/rows.h"

void wp_rows_append_event(WpStore *store, const WpEvent *event) {
    wp_sql_run(store,
               "INSERT INTO event(kind, time, visitor, former_visitor, address, page, referrer, value)"
               " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
               wp_sql_int(event->kind), wp_sql_int(event->time), wp_sql_int(event->visitor),
               wp_sql_int(event->former_visitor), wp_sql_int(event->address), wp_sql_int(event->page),
               wp_sql_int(event->referrer), wp_sql_int(event->value));
}

void wp_rows_announce_page(WpStore *store, WpPageId page) {
    wp_rows_append_event(store, &(WpEvent){.kind = WP_EVENT_PAGE, .page = page});
}

void wp_rows_announce_site(WpStore *store, WpSiteId site) {
    wp_rows_append_event(store, &(WpEvent){.kind = WP_EVENT_SITE, .value = site});
}

WpSiteId wp_rows_find_site(WpStore *store, const char *origin) {
    return (WpSiteId)wp_sql_run(store, "SELECT site FROM site_origin WHERE origin = ?1", wp_sql_text(origin));
}

WpSiteId wp_rows_ensure_site(WpStore *store, const char *origin) {
    WpSiteId site = wp_rows_find_site(store, origin);
    if (site)
        return site;
    site = (WpSiteId)wp_sql_run(store, "INSERT INTO site(origin, home) VALUES (?1, '/') RETURNING id",
                                wp_sql_text(origin));
    wp_sql_run(store, "INSERT INTO site_origin VALUES (?1, ?2)", wp_sql_text(origin), wp_sql_int(site));
    wp_rows_announce_site(store, site);
    return site;
}

WpPageId wp_rows_ensure_page(WpStore *store, WpSiteId site, const char *path, guint most_pages) {
    gint64 page = wp_sql_run(store, "SELECT id FROM page WHERE site = ?1 AND path = ?2", wp_sql_int(site),
                             wp_sql_text(path));
    if (!page && wp_sql_run(store, "SELECT pages FROM state") < most_pages)
        page = wp_sql_run(store, "INSERT INTO page(site, path) VALUES (?1, ?2) RETURNING id",
                          wp_sql_int(site), wp_sql_text(path));
    return (WpPageId)page;
}
