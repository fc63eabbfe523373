#include "store/map.h"

#include <string.h>

#include "core/arrays.h"
#include "store/db/sqlite.h"
#include "store/owner.h"
#include "store/rows.h"

#define SELECT_PAGES                                                                                         \
    "SELECT id, site, path, spelling, title, target, kind, visited, in_sitemap + orphaned, noindex, "        \
    "for_members,"                                                                                           \
    " shortens_referrer, links, words, language, digest, linked_as, served_outside, heading, traits,"        \
    " next_page, nofollows, etag, last_modified FROM page"

WpSiteFacts wp_facts_read_site(WpStore *store, WpSiteId id) {
    WpSiteFacts facts = {0};
    WpRows *row = wp_sql(
        store, "SELECT origin, home, robots, has_outsiders, read_from_outside FROM site WHERE id = ?1", id);
    if (!wp_sql_row(store, row))
        return facts;
    facts.id = id;
    facts.origin = wp_sql_copy_text(row, 0);
    facts.home = wp_sql_copy_text(row, 1);
    facts.has_outsiders = wp_sql_get_int(row, 3) != 0;
    facts.is_read_from_outside = wp_sql_get_int(row, 4) == WP_READ_FROM_OUTSIDE;
    if (!wp_sql_is_null(row, 2)) {
        const char *text = wp_sql_get_text(row, 2);
        facts.robots = wp_robots_parse(text, wp_sql_get_size(row, 2));
    }
    facts.origins = g_ptr_array_new_with_free_func(g_free);
    WpRows *origins =
        wp_sql(store, "SELECT origin, folder FROM site_origin WHERE site = ?1 ORDER BY origin, folder", id);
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
    wp_map_site(map, facts->id)->is_read_from_outside = facts->is_read_from_outside;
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
        .heading = wp_sql_copy_text(row, 18),
        .traits = wp_traits_unpack((guint)wp_sql_get_int(row, 19)),
        .next = (WpPageId)wp_sql_get_int(row, 20),
        .validators = wp_validators_digest(wp_sql_get_text(row, 22), wp_sql_get_text(row, 23)),
    };
    if (wp_sql_get_text(row, 14))
        g_strlcpy(facts.language, wp_sql_get_text(row, 14), sizeof facts.language);
    if (wp_sql_get_size(row, 15) >= sizeof facts.digest)
        facts.digest = wp_sql_u32_at(wp_sql_get_blob(row, 15), 0);
    for (guint32 i = 0; i < count; i++) {
        guint32 word = wp_sql_u32_at(words, i);
        facts.written[i] = (WpWrittenLink){.to = word >> 1, .in_main = word & 1};
    }
    words = wp_sql_get_blob(row, 21);
    facts.nofollow_count = (guint32)wp_sql_get_size(row, 21) / sizeof(guint32);
    facts.nofollows = g_new(WpNofollow, facts.nofollow_count);
    for (guint32 i = 0; i < facts.nofollow_count; i++)
        facts.nofollows[i] = wp_sql_u32_at(words, i);
    return facts;
}

WpPageFacts wp_facts_read_page(WpStore *store, WpPageId id) {
    WpRows *row = wp_sql(store, SELECT_PAGES " WHERE id = ?1", id);
    return wp_sql_row(store, row) ? page_from_row(row) : (WpPageFacts){0};
}

static void read_studied_page(WpRows *row, WpStudiedPage *page, WpMeaning *meaning) {
    page->pagerank = (float)wp_sql_get_real(row, 1);
    page->hub = (float)wp_sql_get_real(row, 2);
    page->authority = (float)wp_sql_get_real(row, 3);
    page->fingerprint = (guint32)wp_sql_get_int(row, 7);
    page->links_hash = (guint32)wp_sql_get_int(row, 8);
    const void *related = wp_sql_get_blob(row, 4);
    const guint8 *relations = wp_sql_get_blob(row, 5);
    gsize count = MIN(wp_sql_get_size(row, 4) / sizeof(guint32), wp_sql_get_size(row, 5));
    for (gsize i = 0; i < MIN(count, WP_MOST_RELATED) && relations[i] < WP_RELATION_COUNT; i++) {
        page->related[i] = wp_sql_u32_at(related, i);
        page->relations[i] = relations[i];
        page->related_count++;
    }
    if (wp_sql_get_size(row, 6) == sizeof *meaning)
        memcpy(meaning, wp_sql_get_blob(row, 6), sizeof *meaning);
}

/* The study that `head` describes, with those of its pages that have this revision or a later one. */
static WpStudy *read_revisions(WpStore *store, const WpStudy *head, guint first) {
    guint count = (guint)wp_sql_run(
        store, "SELECT count(*) FROM study_page WHERE study = ?1 AND revision >= ?2", head->id, first);
    WpStudy *study = g_memdup2(head, sizeof *head);
    study->count = count;
    study->ids = g_new0(WpPageId, count);
    study->pages = g_new0(WpStudiedPage, count);
    study->meanings = g_new0(WpMeaning, count);
    WpRows *rows =
        wp_sql(store,
               "SELECT page, pagerank, hub, authority, kin, bonds, meaning, fingerprint, links_hash"
               " FROM study_page WHERE study = ?1 AND revision >= ?2 ORDER BY page",
               head->id, first);
    for (guint i = 0; i < study->count && wp_sql_row(store, rows); i++) {
        study->ids[i] = (WpPageId)wp_sql_get_int(rows, 0);
        read_studied_page(rows, &study->pages[i], &study->meanings[i]);
    }
    return study;
}

WpStudy *wp_facts_read_study(WpStore *store, WpSiteId site, WpVisibility clearance, const WpStudy *known) {
    WpRows *row =
        wp_sql(store,
               "SELECT id, imprint, arrivals, made_at, first_count, revision, changed_pages, lost_at"
               " FROM study WHERE site = ?1 AND clearance = ?2 AND stage = ?3 AND imprint != 0",
               site, clearance, WP_STUDY_CURRENT);
    if (!wp_sql_row(store, row))
        return NULL;
    const WpStudy head = {.id = wp_sql_get_int(row, 0),
                          .fingerprint = (guint64)wp_sql_get_int(row, 1),
                          .arrivals = (guint64)wp_sql_get_int(row, 2),
                          .made_at = wp_sql_get_int(row, 3),
                          .first_count = (guint)wp_sql_get_int(row, 4),
                          .revision = (guint)wp_sql_get_int(row, 5),
                          .changed_pages = (guint)wp_sql_get_int(row, 6),
                          .lost_at = wp_sql_get_int(row, 7)};
    if (known && known->id == head.id && known->revision <= head.revision) {
        g_autoptr(WpStudy) changes = read_revisions(store, &head, known->revision + 1);
        g_autoptr(WpStudy) merged = wp_study_merge(known, changes);
        /* Otherwise some page has left it. */
        if (merged->count == wp_sql_run(store, "SELECT count(*) FROM study_page WHERE study = ?1", head.id))
            return g_steal_pointer(&merged);
    }
    return read_revisions(store, &head, 0);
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
        for (guint clearance = 0; clearance < WP_STUDIES_A_SITE; clearance++)
            wp_map_put_study(map, id, clearance, wp_facts_read_study(store, id, clearance, NULL));
    }
    WpRows *pages = wp_sql(store, SELECT_PAGES " WHERE visited != 0 OR kind != 0 ORDER BY id");
    while (wp_sql_row(store, pages)) {
        WpPageFacts facts = page_from_row(pages);
        if (wp_map_site(map, facts.site))
            wp_map_put_page(map, &facts);
        wp_page_facts_clear(&facts);
    }
}

/* The checkpoint. */

#define WORDS_A_LINK (2 + 2 * WP_RULE_COUNT)
#define WORDS_A_COOCCURRENCE 5

static void pack_links(const WpLinks *links, GByteArray *blob) {
    g_byte_array_set_size(blob, 0);
    for (guint i = 0; i < links->count; i++) {
        const WpLink *link = &links->items[i];
        guint32 words[WORDS_A_LINK] = {link->to, link->visitors};
        memcpy(words + 2, link->votes, sizeof link->votes);
        memcpy(words + 2 + WP_RULE_COUNT, link->strength, sizeof link->strength);
        for (int word = 0; word < WORDS_A_LINK; word++)
            words[word] = GUINT32_TO_LE(words[word]);
        g_byte_array_append(blob, (const guint8 *)words, sizeof words);
    }
}

static void unpack_links(WpLinks *links, const void *blob, gsize bytes) {
    links->count = links->capacity = (guint32)(bytes / (WORDS_A_LINK * sizeof(guint32)));
    links->items = g_new(WpLink, links->count);
    for (gsize i = 0; i < links->count; i++) {
        guint32 words[WORDS_A_LINK];
        for (gsize word = 0; word < WORDS_A_LINK; word++)
            words[word] = wp_sql_u32_at(blob, i * WORDS_A_LINK + word);
        WpLink *link = &links->items[i];
        *link = (WpLink){.to = words[0], .visitors = words[1]};
        memcpy(link->votes, words + 2, sizeof link->votes);
        memcpy(link->strength, words + 2 + WP_RULE_COUNT, sizeof link->strength);
    }
}

typedef union {
    float weight;
    guint32 word;
} Weight;

static void pack_cooccurrences(const WpCooccurrences *row, GByteArray *blob) {
    g_byte_array_set_size(blob, 0);
    for (const WpCooccurrence *item = row->items; item && item < row->items + row->count; item++) {
        const guint32 words[WORDS_A_COOCCURRENCE] = {
            GUINT32_TO_LE(item->to), GUINT32_TO_LE(item->visitors | (guint32)item->voters[0] << 16),
            GUINT32_TO_LE((Weight){item->ahead}.word), GUINT32_TO_LE((Weight){item->together}.word),
            GUINT32_TO_LE(item->voters[1] | (guint32)item->voters[2] << 16)};
        g_byte_array_append(blob, (const guint8 *)words, sizeof words);
    }
}

static void unpack_cooccurrences(WpCooccurrences *row, const void *blob, gsize bytes) {
    for (gsize word = 0; word + WORDS_A_COOCCURRENCE <= bytes / sizeof(guint32);
         word += WORDS_A_COOCCURRENCE) {
        WpCooccurrence *item = wp_cooccurrences_ensure(row, wp_sql_u32_at(blob, word), 0);
        item->visitors = (guint16)wp_sql_u32_at(blob, word + 1);
        item->voters[0] = (guint16)(wp_sql_u32_at(blob, word + 1) >> 16);
        item->voters[1] = (guint16)wp_sql_u32_at(blob, word + 4);
        item->voters[2] = (guint16)(wp_sql_u32_at(blob, word + 4) >> 16);
        item->ahead = (Weight){.word = wp_sql_u32_at(blob, word + 2)}.weight;
        item->together = (Weight){.word = wp_sql_u32_at(blob, word + 3)}.weight;
    }
}

WpCheckpoint wp_checkpoint_load(WpStore *store, WpMap *map) {
    WpRows *rows =
        wp_sql(store, "SELECT page, scale, clicks, arrivals, links, presence, companions, arrival_visitors"
                      " FROM learned ORDER BY page");
    while (wp_sql_row(store, rows)) {
        WpPage *page = wp_map_page(map, (WpPageId)wp_sql_get_int(rows, 0));
        if (!page)
            continue;
        page->links.scale = wp_sql_get_real(rows, 1);
        page->links.clicks = (guint32)wp_sql_get_int(rows, 2);
        wp_map_set_arrivals(map, page, (guint32)wp_sql_get_int(rows, 3), (guint32)wp_sql_get_int(rows, 7));
        const void *blob = wp_sql_get_blob(rows, 4);
        unpack_links(&page->links, blob, wp_sql_get_size(rows, 4));
        page->links.cooccurrences.presence = (float)wp_sql_get_real(rows, 5);
        blob = wp_sql_get_blob(rows, 6);
        unpack_cooccurrences(&page->links.cooccurrences, blob, wp_sql_get_size(rows, 6));
        wp_map_mark_written(map, page);
    }
    map->has_lost_pages = TRUE; /* some may have been forgotten since */
    return (WpCheckpoint){.saved_through = wp_sql_run(store, "SELECT saved_through FROM state"),
                          .replay_from = wp_sql_run(store, "SELECT replay_from FROM state")};
}

#define PAGES_OF_A_LARGE_CHECKPOINT 5000

WP_DEFINE_RISING(by_id, WpPageId, )

/* A process's unsaved pages are all that changed since it last loaded or saved, so they also cover
 * whatever another process has saved in between. */
gboolean wp_checkpoint_save(WpStore *store, const WpMap *map, WpCheckpoint checkpoint, gint64 holder,
                            guint lease_seconds, gboolean *saved, GError **error) {
    wp_sql_begin_writing(store);
    if (!wp_sql_is_postgresql(store)) /* the next is likely to be as large */
        wp_sqlite_size_journal(store, map->unsaved->len >= PAGES_OF_A_LARGE_CHECKPOINT);
    *saved =
        wp_sql_run(
            store,
            "UPDATE state SET saved_through = ?1, replay_from = ?2, lease_holder = ?3,"
            " lease_until = unixepoch() + ?4"
            " WHERE saved_through <= ?1 AND (lease_holder = ?3 OR lease_until <= unixepoch()) RETURNING 1",
            checkpoint.saved_through, checkpoint.replay_from, holder, lease_seconds) != 0;
    g_autoptr(GByteArray) blob = g_byte_array_new();
    g_autoptr(GByteArray) cooccurrences = g_byte_array_new();
    /* In the table's order, so that each of its blocks is read and written once. */
    g_autoptr(GArray) unsaved = g_array_copy(map->unsaved);
    g_array_sort(unsaved, by_id);
    for (guint i = 0; *saved && i < unsaved->len; i++) {
        const WpPage *page = wp_map_page(map, g_array_index(unsaved, WpPageId, i));
        if (!page)
            continue;
        pack_links(&page->links, blob);
        pack_cooccurrences(&page->links.cooccurrences, cooccurrences);
        wp_sql_run(store,
                   "INSERT INTO learned VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (page) DO UPDATE"
                   " SET scale = ?2, clicks = ?3, arrivals = ?4, presence = ?5, links = ?6, companions = ?7,"
                   " arrival_visitors = ?8",
                   page->facts.id, page->links.scale, page->links.clicks, page->arrivals,
                   page->links.cooccurrences.presence, wp_sql_blob(blob->data, blob->len),
                   wp_sql_blob(cooccurrences->data, cooccurrences->len), page->arrival_visitors);
    }
    return wp_sql_end(store, error);
}
