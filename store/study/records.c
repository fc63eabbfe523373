#include "store/study/records.h"

#include <string.h>

#include "store/rows.h"

#define PAGES_A_TRANSACTION 2000
/* SQLite has no queue of writers: one that waits gets in only if it finds the file free when it looks. */
#define PAUSE_MICROSECONDS 25000

enum {
    BEING_WRITTEN,
    CURRENT,
    BEING_DELETED
};

static void read_page(WpRows *row, WpStudiedPage *page, WpMeaning *meaning) {
    page->pagerank = (float)wp_sql_get_real(row, 1);
    page->hub = (float)wp_sql_get_real(row, 2);
    page->authority = (float)wp_sql_get_real(row, 3);
    const void *kin = wp_sql_get_blob(row, 4);
    const guint8 *bonds = wp_sql_get_blob(row, 5);
    gsize count = MIN(wp_sql_get_size(row, 4) / sizeof(guint32), wp_sql_get_size(row, 5));
    for (gsize i = 0; i < MIN(count, WP_MOST_RELATED) && bonds[i] < WP_RELATION_COUNT; i++) {
        page->related[i] = wp_sql_word(kin, i);
        page->relations[i] = bonds[i];
        page->related_count++;
    }
    if (wp_sql_get_size(row, 6) == sizeof *meaning)
        memcpy(meaning, wp_sql_get_blob(row, 6), sizeof *meaning);
}

WpStudy *wp_records_read_study(WpStore *store, WpSiteId site, WpVisibility clearance) {
    WpRows *head =
        wp_sql(store,
               "SELECT id, imprint, arrivals, made_at, (SELECT count(*) FROM study_page WHERE study = id)"
               " FROM study WHERE site = ?1 AND clearance = ?2 AND stage = ?3 AND imprint != 0",
               wp_sql_int(site), wp_sql_int(clearance), wp_sql_int(CURRENT));
    if (!wp_sql_row(store, head))
        return NULL;
    WpStudy *study = wp_study_new((guint)wp_sql_get_int(head, 4));
    study->fingerprint = (guint64)wp_sql_get_int(head, 1);
    study->arrivals = (guint64)wp_sql_get_int(head, 2);
    study->made_at = wp_sql_get_int(head, 3);
    WpRows *rows = wp_sql(store,
                          "SELECT page, pagerank, hub, authority, kin, bonds, meaning FROM study_page"
                          " WHERE study = ?1 ORDER BY page",
                          wp_sql_int(wp_sql_get_int(head, 0)));
    for (guint i = 0; i < study->count && wp_sql_row(store, rows); i++) {
        study->ids[i] = (WpPageId)wp_sql_get_int(rows, 0);
        read_page(rows, &study->pages[i], &study->meanings[i]);
    }
    return study;
}

/* A page that was forgotten during the study stays forgotten. */
static void write_pages(WpStore *store, gint64 id, const WpStudy *study, guint first) {
    g_autoptr(GByteArray) kin = g_byte_array_new();
    for (guint i = first; i < MIN(first + PAGES_A_TRANSACTION, study->count); i++) {
        const WpStudiedPage *page = &study->pages[i];
        g_byte_array_set_size(kin, 0);
        for (guint j = 0; j < page->related_count; j++)
            wp_sql_append_word(kin, page->related[j]);
        wp_sql_run(store,
                   "INSERT INTO study_page SELECT ?1, id, ?3, ?4, ?5, ?6, ?7, ?8 FROM page WHERE id = ?2",
                   wp_sql_int(id), wp_sql_int(study->ids[i]), wp_sql_real(page->pagerank),
                   wp_sql_real(page->hub), wp_sql_real(page->authority), wp_sql_blob(kin->data, kin->len),
                   wp_sql_blob(page->relations, page->related_count),
                   wp_sql_blob(&study->meanings[i], sizeof(WpMeaning)));
    }
}

static void announce(WpStore *store, WpSiteId site) {
    wp_rows_append_event(store, &(WpEvent){.kind = WP_EVENT_STUDY, .value = site});
}

/* Earlier ones include any that a process left half written. */
static void make_current(WpStore *store, gint64 id, WpSiteId site, WpVisibility clearance) {
    wp_sql_run(store,
               "UPDATE study SET stage = CASE id WHEN ?1 THEN ?4 ELSE ?5 END"
               " WHERE site = ?2 AND clearance = ?3 AND id <= ?1",
               wp_sql_int(id), wp_sql_int(site), wp_sql_int(clearance), wp_sql_int(CURRENT),
               wp_sql_int(BEING_DELETED));
    announce(store, site);
}

/* Deletes some of a replaced study. FALSE if none was left. */
static gboolean delete_some(WpStore *store, WpSiteId site) {
    gint64 id = wp_sql_run(store, "SELECT min(id) FROM study WHERE site = ?1 AND stage = ?2",
                           wp_sql_int(site), wp_sql_int(BEING_DELETED));
    wp_sql_run(store,
               "DELETE FROM study_page WHERE study = ?1"
               " AND page IN (SELECT page FROM study_page WHERE study = ?1 LIMIT ?2)",
               wp_sql_int(id), wp_sql_int(PAGES_A_TRANSACTION));
    wp_sql_run(store,
               "DELETE FROM study WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM study_page WHERE study = ?1)",
               wp_sql_int(id));
    return wp_sql_run(store, "SELECT count(*) FROM study WHERE site = ?1 AND stage = ?2", wp_sql_int(site),
                      wp_sql_int(BEING_DELETED)) > 0;
}

gboolean wp_records_write_study(WpStore *store, WpSiteId site, WpVisibility clearance, const WpStudy *study,
                                const WpStop *stop, GError **error) {
    gint64 id = 0;
    for (guint first = 0;; first += PAGES_A_TRANSACTION) {
        wp_sql_begin_writing(store);
        if (first == 0)
            id = wp_sql_run(store,
                            "INSERT INTO study(site, clearance, imprint, arrivals, made_at)"
                            " SELECT id, ?2, ?3, ?4, ?5 FROM site WHERE id = ?1 RETURNING id",
                            wp_sql_int(site), wp_sql_int(clearance), wp_sql_int(study->fingerprint),
                            wp_sql_int(study->arrivals), wp_sql_int(study->made_at));
        if (!id) /* the site was forgotten, and maps must drop its studies too */
            announce(store, site);
        gboolean is_writing = wp_sql_run(store, "SELECT 1 FROM study WHERE id = ?1 AND stage = ?2",
                                         wp_sql_int(id), wp_sql_int(BEING_WRITTEN)) != 0;
        if (is_writing)
            write_pages(store, id, study, first);
        if (is_writing && first + PAGES_A_TRANSACTION >= study->count) {
            make_current(store, id, site, clearance);
            is_writing = FALSE;
        }
        gboolean has_more = is_writing || delete_some(store, site);
        if (!wp_sql_end(store, error))
            return FALSE;
        if (!has_more || wp_is_stopped(stop))
            return TRUE;
        g_usleep(PAUSE_MICROSECONDS);
    }
}
