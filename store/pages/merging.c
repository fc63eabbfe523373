#include "store/pages/merging.h"

#include "core/map/survey.h"
#include "store/owner/controls.h"
#include "store/rows.h"
#include "store/text/index.h"

#define MERGED "(SELECT id FROM merged)"
#define HEIR_OF(column) "(SELECT heir FROM merged WHERE merged.id = " column ")"

static WpPageId heir_of(GHashTable *heirs, WpPageId page) {
    WpPageId heir = GPOINTER_TO_UINT(g_hash_table_lookup(heirs, GUINT_TO_POINTER(page)));
    return heir ? heir : page;
}

/* As if each had been found to redirect to its heir for good, which is how a map merges votes. */
static void merge_votes(WpMap *map, GHashTable *heirs) {
    GHashTableIter each;
    void *id;
    void *heir_id;
    for (g_hash_table_iter_init(&each, heirs); g_hash_table_iter_next(&each, &id, &heir_id);) {
        WpPage *page = wp_map_page(map, GPOINTER_TO_UINT(id));
        WpPage *heir = wp_map_page(map, GPOINTER_TO_UINT(heir_id));
        if (!page || !heir)
            continue;
        page->facts.kind = WP_COPY_MOVED;
        page->facts.target = heir->facts.id;
        page->facts.site = heir->facts.site;
        page->among_members = heir->among_members;
        heir->facts.kind = WP_COPY_PAGE;
        heir->facts.target = 0;
        g_clear_pointer(&page->facts.title, g_free);
        g_clear_pointer(&heir->facts.title, g_free);
    }
    wp_survey_apply(wp_survey_make(map), map);
}

/* `rows` have an id and a list of words, each a page's id above `shift` other bits. */
static void relink(WpStore *store, WpRows *rows, guint shift, const char *update, GHashTable *heirs) {
    g_autoptr(GByteArray) relinked = g_byte_array_new();
    while (wp_sql_row(store, rows)) {
        const void *words = wp_sql_get_blob(rows, 1);
        gboolean has_changed = FALSE;
        g_byte_array_set_size(relinked, 0);
        for (gsize i = 0; i < wp_sql_get_size(rows, 1) / sizeof(guint32); i++) {
            guint32 word = wp_sql_word(words, i);
            guint32 new_word = heir_of(heirs, word >> shift) << shift | (word & ((1U << shift) - 1));
            has_changed |= new_word != word;
            wp_sql_append_word(relinked, new_word);
        }
        const WpSqlValue values[] = {
            wp_sql_int(wp_sql_get_int(rows, 0)), wp_sql_blob(relinked->data, relinked->len), {0}};
        if (has_changed)
            wp_sql_finish(store, wp_sql_bind(store, update, values));
    }
}

static void merge_rows(WpStore *store) {
    wp_sql_run(store, "UPDATE event SET page = " HEIR_OF("event.page") " WHERE page IN " MERGED);
    wp_sql_run(store,
               "UPDATE event SET referrer = " HEIR_OF("referrer") " WHERE referrer IN " MERGED
                                                                  " AND (value & ?1) = 0",
               wp_sql_int(WP_VIEW_FROM_SITE));
    wp_sql_script(
        store,
        "UPDATE page SET visited = 1 WHERE id IN (SELECT heir FROM merged JOIN page USING (id) WHERE visited "
        "!= 0);"
        "UPDATE page SET target = nullif(" HEIR_OF(
            "target") ", id) WHERE target IN " MERGED ";"
                      "INSERT INTO link_words(rowid, words) SELECT link_words.rowid - id + heir, words"
                      " FROM link_words JOIN merged ON id = link_words.rowid & 4294967295"
                      " WHERE NOT EXISTS (SELECT 1 FROM link_words AS other WHERE other.rowid = "
                      "link_words.rowid - id + heir);"
                      "DELETE FROM link_words WHERE rowid & 4294967295 IN " MERGED ";"
                      /* The visitors may be the same people. */
                      "INSERT INTO choice(words, page, site, weight, visitors, day, choosers)"
                      " SELECT words, heir, site, weight, visitors, day, choosers FROM choice JOIN merged ON "
                      "id = page "
                      "WHERE TRUE"
                      " ON CONFLICT (words, page) DO UPDATE SET weight = choice.weight + excluded.weight, "
                      "visitors ="
                      " CASE WHEN choice.visitors > excluded.visitors THEN choice.visitors ELSE "
                      "excluded.visitors END;"
                      "DELETE FROM choice WHERE page IN " MERGED ";"
                      "INSERT INTO group_link SELECT site, coalesce(" HEIR_OF(
                          "page") ", page), coalesce(" HEIR_OF("target") ", target), clicks"
                                                                         " FROM group_link WHERE page "
                                                                         "IN " MERGED " OR target IN " MERGED
                                                                         " ON CONFLICT DO NOTHING;"
                                                                         "DELETE FROM group_link WHERE page "
                                                                         "IN " MERGED " OR target IN " MERGED
                                                                         ";"
                                                                         "DELETE FROM study_page WHERE page "
                                                                         "IN " MERGED ";"
                                                                         "DELETE FROM learned WHERE page "
                                                                         "IN " MERGED ";"
                                                                         "DELETE FROM page WHERE id "
                                                                         "IN " MERGED);
}

void wp_merge_pages(WpStore *store, WpFollower *follower) {
    g_autoptr(GHashTable) heirs = g_hash_table_new(NULL, NULL);
    WpIndexing *indexing = wp_indexing_begin(store);
    for (WpRows *rows = wp_sql(store, "SELECT id, heir FROM merged ORDER BY id"); wp_sql_row(store, rows);) {
        g_hash_table_insert(heirs, GINT_TO_POINTER(wp_sql_get_int(rows, 0)),
                            GINT_TO_POINTER(wp_sql_get_int(rows, 1)));
        wp_index_remove(indexing, (WpPageId)wp_sql_get_int(rows, 0));
    }
    wp_indexing_end(indexing);
    if (g_hash_table_size(heirs) == 0 || store->failure)
        return;
    merge_votes(wp_follower_unshared_map(follower), heirs);
    wp_sql_run(store, "UPDATE state SET lease_until = 0");
    g_autoptr(GError) unsaved = NULL;
    if (!wp_follower_save(follower, 0, &unsaved))
        store->failure = g_steal_pointer(&unsaved);
    merge_rows(store);
    wp_rows_count_pages(store, -(gint64)g_hash_table_size(heirs));
    relink(store, wp_sql(store, "SELECT id, links FROM page WHERE length(links) > 0"), 1,
           "UPDATE page SET links = ?2 WHERE id = ?1", heirs);
    relink(store, wp_sql(store, "SELECT id, pages FROM import_folder"), 0,
           "UPDATE import_folder SET pages = ?2 WHERE id = ?1", heirs);
}

void wp_merge_missing(WpStore *store, gint64 id, WpSiteId site, const char *path) {
    gint64 heir = wp_sql_run(store,
                             "UPDATE missing SET hits = hits + (SELECT hits FROM missing WHERE id = ?1)"
                             " WHERE site = ?2 AND path = ?3 AND id != ?1 RETURNING id",
                             wp_sql_int(id), wp_sql_int(site), wp_sql_text(path));
    if (heir) {
        wp_sql_run(store, "INSERT INTO merged_missing VALUES (?1, ?2)", wp_sql_int(id), wp_sql_int(heir));
        wp_sql_run(store, "DELETE FROM missing WHERE id = ?1", wp_sql_int(id));
    } else {
        wp_sql_run(store, "UPDATE missing SET site = ?2, path = ?3 WHERE id = ?1", wp_sql_int(id),
                   wp_sql_int(site), wp_sql_text(path));
    }
}

void wp_merge_drop_fits(WpStore *store, WpSiteId id) {
    WpSqlValue site = wp_sql_int(id);
    wp_sql_run(store, "DELETE FROM tuned_weight WHERE site = ?1", site);
    wp_sql_run(store, "DELETE FROM site_groups WHERE site = ?1", site);
    wp_sql_run(store, "DELETE FROM group_link WHERE site = ?1", site);
}

static void merge_fits(WpStore *store, WpSqlValue site, WpSqlValue heir) {
    if (!wp_sql_run(store, "SELECT 1 FROM tuned_weight WHERE site = ?1", heir))
        wp_sql_run(store, "UPDATE tuned_weight SET site = ?2 WHERE site = ?1", site, heir);
    if (!wp_sql_run(store, "SELECT 1 FROM site_groups WHERE site = ?1", heir)) {
        wp_sql_run(store, "UPDATE site_groups SET site = ?2 WHERE site = ?1", site, heir);
        wp_sql_run(store, "UPDATE group_link SET site = ?2 WHERE site = ?1", site, heir);
    }
    wp_sql_run(store, "DELETE FROM study_page WHERE study IN (SELECT id FROM study WHERE site = ?1)", site);
    wp_sql_run(store, "DELETE FROM study WHERE site = ?1", site);
}

void wp_merge_sites(WpStore *store, WpSiteId site_id, WpSiteId heir_id) {
    WpSqlValue site = wp_sql_int(site_id);
    WpSqlValue heir = wp_sql_int(heir_id);
    merge_fits(store, site, heir);
    wp_merge_drop_fits(store, site_id);
    wp_sql_run(
        store,
        "INSERT INTO search_count(day, site, query, searched, unanswered, followed, addresses)"
        " SELECT day, ?2, query, searched, unanswered, followed, addresses FROM search_count WHERE site = ?1"
        " ON CONFLICT (day, site, query) DO UPDATE SET searched = search_count.searched + excluded.searched,"
        " unanswered = search_count.unanswered + excluded.unanswered,"
        " followed = search_count.followed + excluded.followed, addresses = CASE"
        " WHEN search_count.addresses > excluded.addresses THEN search_count.addresses ELSE "
        "excluded.addresses END",
        site, heir);
    wp_sql_run(store, "DELETE FROM search_count WHERE site = ?1", site);
    wp_sql_run(store, "DELETE FROM recheck WHERE site = ?1", site);
    wp_sql_run(store,
               "UPDATE event SET referrer = ?2 WHERE referrer = ?1 AND kind = ?3 AND (value & ?4) != 0", site,
               heir, wp_sql_int(WP_EVENT_VIEW), wp_sql_int(WP_VIEW_FROM_SITE));
    wp_sql_run(store, "UPDATE choice SET site = ?2 WHERE site = ?1", site, heir);
    wp_sql_run(store, "UPDATE control SET site = ?2 WHERE site = ?1", site, heir);
    wp_controls_drop_repeats(store, heir_id);
    wp_sql_run(store, "UPDATE comparison SET site = ?2 WHERE site = ?1", site, heir);
    wp_sql_run(store, "UPDATE live_period SET site = ?2 WHERE site = ?1", site, heir);
    wp_sql_run(store, "UPDATE import_stretch SET site = ?2 WHERE site = ?1", site, heir);
    wp_sql_run(store, "UPDATE site_origin SET site = ?2 WHERE site = ?1", site, heir);
    wp_sql_run(store,
               "UPDATE site SET robots = coalesce(site.robots, gone.robots), has_outsiders = "
               "site.has_outsiders | gone.has_outsiders"
               " FROM site AS gone WHERE gone.id = ?1 AND site.id = ?2",
               site, heir);
    wp_sql_run(store, "DELETE FROM site WHERE id = ?1", site);
}
