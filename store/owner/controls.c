#include "store/owner/controls.h"

#include "core/error.h"
#include "store/rows.h"

static const char *target_of(const WpControl *rule) {
    return rule->to.text ? rule->to.text : "";
}

static gint64 find_alike(WpStore *store, WpSiteId site, const WpControl *rule, WpControlKind kind) {
    return wp_sql_run(store,
                      "SELECT id FROM control WHERE site = ?1 AND kind = ?2 AND pages = ?3"
                      " AND pages_is_pattern = ?4 AND target = ?5 AND target_is_pattern = ?6",
                      wp_sql_int(site), wp_sql_int(kind), wp_sql_text(rule->pages.text),
                      wp_sql_int(rule->pages.glob != NULL), wp_sql_text(target_of(rule)),
                      wp_sql_int(rule->to.glob != NULL));
}

static gboolean delete_rule(WpStore *store, gint64 id) {
    WpSiteId site =
        (WpSiteId)wp_sql_run(store, "DELETE FROM control WHERE id = ?1 RETURNING site", wp_sql_int(id));
    if (site)
        wp_rows_announce_controls(store, site);
    return site != 0;
}

static gint64 insert(WpStore *store, WpSiteId site, const WpControl *rule, GError **refusal) {
    gint64 opposite =
        rule->to.text
            ? find_alike(store, site, rule, rule->kind == WP_CONTROL_PIN ? WP_CONTROL_BLOCK : WP_CONTROL_PIN)
            : 0;
    if (!opposite && wp_sql_run(store, "SELECT count(*) FROM control WHERE site = ?1", wp_sql_int(site)) >=
                         WP_MOST_CONTROLS)
        return wp_refuse(refusal, "the site has %d rules, which is the limit; replace some with a pattern",
                         WP_MOST_CONTROLS);
    if (rule->kind == WP_CONTROL_PIN &&
        wp_sql_run(store, "SELECT count(*) FROM control WHERE site = ?1 AND kind = ?2 AND pages = ?3",
                   wp_sql_int(site), wp_sql_int(WP_CONTROL_PIN),
                   wp_sql_text(rule->pages.text)) >= WP_LIST_LENGTH)
        return wp_refuse(refusal, "%s has %d pins, which fill its panel; remove one first", rule->pages.text,
                         WP_LIST_LENGTH);
    delete_rule(store, opposite);
    wp_rows_announce_controls(store, site);
    return wp_sql_run(
        store,
        "INSERT INTO control(site, kind, pages, pages_is_pattern, target, target_is_pattern, made_at)"
        " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) RETURNING id",
        wp_sql_int(site), wp_sql_int(rule->kind), wp_sql_text(rule->pages.text),
        wp_sql_int(rule->pages.glob != NULL), wp_sql_text(target_of(rule)), wp_sql_int(rule->to.glob != NULL),
        wp_sql_int(rule->made_at));
}

gint64 wp_store_add_control(WpStore *store, WpSiteId site, const WpControl *rule, GError **error) {
    g_autoptr(GError) refusal = NULL;
    wp_sql_begin_writing(store);
    gint64 id = find_alike(store, site, rule, rule->kind);
    if (!id)
        id = insert(store, site, rule, &refusal);
    if (!wp_sql_end(store, error))
        return 0;
    if (refusal)
        g_propagate_error(error, g_steal_pointer(&refusal));
    return id;
}

gboolean wp_store_remove_control(WpStore *store, gint64 id, GError **error) {
    wp_sql_begin_writing(store);
    gboolean existed = delete_rule(store, id);
    return wp_sql_end(store, error) &&
           (existed ||
            wp_refuse(error, "there is no rule %" G_GINT64_FORMAT "; it may have been removed already", id));
}

void wp_controls_follow_page(WpStore *store, WpSiteId site, WpPageId page, WpPageId target) {
    if (!wp_sql_run(store,
                    "SELECT 1 FROM page JOIN control ON control.site = page.site AND pages = path"
                    " WHERE page.id = ?1 AND page.target IS DISTINCT FROM ?2 AND control.kind = ?3 AND "
                    "pages_is_pattern = 0",
                    wp_sql_int(page), wp_sql_int(target), wp_sql_int(WP_CONTROL_EXCLUDE)))
        return;
    wp_sql_run(store,
               "INSERT INTO control(site, kind, pages, pages_is_pattern, target, target_is_pattern, made_at)"
               " SELECT ?1, ?3, path, 0, '', 0, unixepoch() * 1000 FROM page"
               " WHERE id = ?2 AND path != (SELECT home FROM site WHERE id = ?1)"
               " AND NOT EXISTS (SELECT 1 FROM control WHERE site = ?1 AND kind = ?3 AND pages = page.path)",
               wp_sql_int(site), wp_sql_int(target), wp_sql_int(WP_CONTROL_EXCLUDE));
    wp_rows_announce_controls(store, site);
}

gint64 wp_store_last_event(WpStore *store) {
    wp_sql_begin_reading(store);
    gint64 id = wp_sql_run(store, "SELECT max(id) FROM event");
    return wp_sql_end(store, NULL) ? id : 0;
}

WpControls *wp_controls_read(WpStore *store, WpSiteId site) {
    g_autoptr(WpControls) controls = wp_controls_new();
    gboolean has_rules = FALSE;
    WpRows *rows = wp_sql(store,
                          "SELECT id, made_at, kind, pages, pages_is_pattern, target, target_is_pattern"
                          " FROM control WHERE site = ?1 AND kind BETWEEN 0 AND ?2 ORDER BY id",
                          wp_sql_int(site), wp_sql_int(WP_CONTROL_KINDS - 1));
    while (wp_sql_row(store, rows)) {
        WpControl rule = {wp_sql_get_int(rows, 0), wp_sql_get_int(rows, 1), wp_sql_get_int(rows, 2),
                          .pages = wp_rows_selector(rows, 3)};
        if (rule.kind == WP_CONTROL_PIN || rule.kind == WP_CONTROL_BLOCK)
            rule.to = wp_rows_selector(rows, 5);
        wp_controls_add(controls, rule);
        has_rules = TRUE;
    }
    WpRows *running =
        wp_sql(store, "SELECT percent, seed FROM comparison WHERE site = ?1 AND stopped_at IS NULL",
               wp_sql_int(site));
    if (wp_sql_row(store, running))
        controls->split = wp_rows_split(running, 0);
    return has_rules || controls->split.percent ? g_steal_pointer(&controls) : NULL;
}

void wp_controls_drop_repeats(WpStore *store, WpSiteId site) {
    wp_sql_run(
        store,
        "DELETE FROM control WHERE site = ?1 AND id NOT IN (SELECT min(id) FROM control WHERE site = ?1"
        " GROUP BY kind, pages, pages_is_pattern, target, target_is_pattern)",
        wp_sql_int(site));
}
