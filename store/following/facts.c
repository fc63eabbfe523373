#include "store/following/facts.h"

#include "store/owner/controls.h"
#include "store/owner/fits.h"
#include "store/study/records.h"

#define SELECT_PAGES                                                                                         \
    "SELECT id, site, path, spelling, title, target, kind, visited, in_sitemap + orphaned, noindex, "        \
    "for_members,"                                                                                           \
    " shortens_referrer, links, words, language, digest, linked_as, served_outside FROM page"

WpSiteFacts wp_facts_read_site(WpStore *store, WpSiteId id) {
    WpSiteFacts facts = {0};
    WpRows *row =
        wp_sql(store, "SELECT origin, home, robots, has_outsiders FROM site WHERE id = ?1", wp_sql_int(id));
    if (!wp_sql_row(store, row))
        return facts;
    facts.id = id;
    facts.origin = wp_sql_copy_text(row, 0);
    facts.home = wp_sql_copy_text(row, 1);
    facts.has_outsiders = wp_sql_get_int(row, 3) != 0;
    if (!wp_sql_is_null(row, 2)) {
        const char *text = wp_sql_get_text(row, 2);
        facts.robots = wp_robots_parse(text, wp_sql_get_size(row, 2));
    }
    facts.origins = g_ptr_array_new_with_free_func(g_free);
    WpRows *origins =
        wp_sql(store, "SELECT origin, folder FROM site_origin WHERE site = ?1 ORDER BY origin, folder",
               wp_sql_int(id));
    while (wp_sql_row(store, origins)) {
        g_ptr_array_add(facts.origins, wp_sql_copy_text(origins, 0));
        g_ptr_array_add(facts.origins, wp_sql_copy_text(origins, 1));
    }
    facts.fit = wp_fits_read(store, id);
    return facts;
}

void wp_site_facts_clear(WpSiteFacts *facts) {
    g_clear_pointer(&facts->origin, g_free);
    g_clear_pointer(&facts->home, g_free);
    g_clear_pointer(&facts->origins, g_ptr_array_unref);
    g_clear_pointer(&facts->robots, wp_robots_free);
    g_clear_pointer(&facts->fit.groups, wp_groups_free);
}

void wp_facts_put_site(WpMap *map, WpSiteFacts *facts) {
    if (!facts->id)
        return;
    wp_map_put_site(map, facts->id, facts->origin, facts->home, g_steal_pointer(&facts->robots));
    if (facts->has_outsiders)
        wp_map_note_outsiders(map, facts->id);
    wp_map_put_fit(map, facts->id, &facts->fit);
    for (guint i = 0; i < facts->origins->len; i += 2)
        wp_map_add_origin(map, facts->id, facts->origins->pdata[i], facts->origins->pdata[i + 1]);
    wp_map_match_rules(map);
    wp_site_facts_clear(facts);
}

static WpPageFacts page_from_row(WpRows *row) {
    const void *words = wp_sql_get_blob(row, 12);
    guint32 count = (guint32)wp_sql_get_size(row, 12) / sizeof(guint32);
    WpPageFacts facts = {
        .id = (WpPageId)wp_sql_get_int(row, 0),
        .site = (WpSiteId)wp_sql_get_int(row, 1),
        .path = wp_sql_copy_text(row, 2),
        .spelling = wp_sql_copy_text(row, 3),
        .title = wp_sql_copy_text(row, 4),
        .target = (WpPageId)wp_sql_get_int(row, 5),
        .kind = wp_sql_get_int(row, 6),
        .visited = wp_sql_get_int(row, 7) != 0,
        .in_sitemap = wp_sql_get_int(row, 8) != 0,
        .noindex = wp_sql_get_int(row, 9) != 0,
        .for_members = wp_sql_get_int(row, 10) != 0,
        .shortens_referrer = wp_sql_get_int(row, 11) != 0,
        .proof = wp_sql_get_int(row, 17),
        .written = g_new(WpWrittenLink, count),
        .written_count = count,
        .words = (guint32)wp_sql_get_int(row, 13),
        .linked_as = wp_sql_copy_text(row, 16),
    };
    if (wp_sql_get_text(row, 14))
        g_strlcpy(facts.language, wp_sql_get_text(row, 14), sizeof facts.language);
    if (wp_sql_get_size(row, 15) >= sizeof facts.digest)
        facts.digest = wp_sql_word(wp_sql_get_blob(row, 15), 0);
    for (guint32 i = 0; i < count; i++) {
        guint32 word = wp_sql_word(words, i);
        facts.written[i] = (WpWrittenLink){.to = word >> 1, .in_main = word & 1};
    }
    return facts;
}

WpPageFacts wp_facts_read_page(WpStore *store, WpPageId id) {
    WpRows *row = wp_sql(store, SELECT_PAGES " WHERE id = ?1", wp_sql_int(id));
    return wp_sql_row(store, row) ? page_from_row(row) : (WpPageFacts){0};
}

void wp_facts_load_all(WpStore *store, WpMap *map) {
    WpRows *sites = wp_sql(store, "SELECT id FROM site ORDER BY id");
    while (wp_sql_row(store, sites)) {
        WpSiteId id = (WpSiteId)wp_sql_get_int(sites, 0);
        WpSiteFacts facts = wp_facts_read_site(store, id);
        wp_facts_put_site(map, &facts);
        WpControls *controls = wp_map_site(map, id) ? wp_controls_read(store, id) : NULL;
        if (controls)
            wp_map_put_controls(map, id, controls, wp_map_match_controls(map, id, controls));
        for (guint circle = 0; circle < WP_STUDIES_A_SITE; circle++)
            wp_map_put_study(map, id, circle, wp_records_read_study(store, id, circle));
    }
    WpRows *pages = wp_sql(store, SELECT_PAGES " WHERE visited != 0 OR kind != 0 ORDER BY id");
    while (wp_sql_row(store, pages)) {
        WpPageFacts facts = page_from_row(pages);
        if (wp_map_site(map, facts.site))
            wp_map_put_page(map, &facts);
        wp_page_facts_clear(&facts);
    }
}
