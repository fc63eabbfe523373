#include "store/study.h"

#include "core/study/analysis.h"
#include "core/study/lsi.h"
#include "store/map.h"
#include "store/rows.h"

#define PAGES_A_WRITE 2000
/* SQLite has no queue of writers: one that waits gets in only if it finds the file free when it looks. */
#define PAUSE_MICROSECONDS 25000

/* A page that was forgotten during the study stays forgotten. */
static void write_pages(WpStore *store, gint64 id, const WpStudy *study, guint first) {
    g_autoptr(GByteArray) related = g_byte_array_new();
    for (guint i = first; i < MIN(first + PAGES_A_WRITE, study->count); i++) {
        const WpStudiedPage *page = &study->pages[i];
        g_byte_array_set_size(related, 0);
        for (guint j = 0; j < page->related_count; j++)
            wp_sql_append_u32(related, page->related[j]);
        wp_sql_run(
            store, "INSERT INTO study_page SELECT ?1, id, ?3, ?4, ?5, ?6, ?7, ?8 FROM page WHERE id = ?2", id,
            study->ids[i], page->pagerank, page->hub, page->authority,
            wp_sql_blob(related->data, related->len), wp_sql_blob(page->relations, page->related_count),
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
               id, site, clearance, WP_STUDY_CURRENT, WP_STUDY_BEING_DELETED);
    announce(store, site);
}

/* Deletes some of a replaced study. FALSE if none was left. */
static gboolean delete_some(WpStore *store, WpSiteId site) {
    gint64 id = wp_sql_run(store, "SELECT min(id) FROM study WHERE site = ?1 AND stage = ?2", site,
                           WP_STUDY_BEING_DELETED);
    wp_sql_run(store,
               "DELETE FROM study_page WHERE study = ?1"
               " AND page IN (SELECT page FROM study_page WHERE study = ?1 LIMIT ?2)",
               id, PAGES_A_WRITE);
    wp_sql_run(store,
               "DELETE FROM study WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM study_page WHERE study = ?1)",
               id);
    return wp_sql_run(store, "SELECT count(*) FROM study WHERE site = ?1 AND stage = ?2", site,
                      WP_STUDY_BEING_DELETED) > 0;
}

/* Replaces the site's study and announces that in the log, unless stopped or overtaken by a later one. It
 * takes many short transactions, and readers see all of the new study or none. */
static gboolean write_study(WpStore *store, WpSiteId site, WpVisibility clearance, const WpStudy *study,
                            const WpStop *stop, GError **error) {
    gint64 id = 0;
    for (guint first = 0;; first += PAGES_A_WRITE) {
        wp_sql_begin_writing(store);
        if (first == 0)
            id = wp_sql_run(store,
                            "INSERT INTO study(site, clearance, imprint, arrivals, made_at)"
                            " SELECT id, ?2, ?3, ?4, ?5 FROM site WHERE id = ?1 RETURNING id",
                            site, clearance, study->fingerprint, study->arrivals, study->made_at);
        if (!id) /* the site was forgotten, and maps must drop its studies too */
            announce(store, site);
        gboolean is_writing = wp_sql_run(store, "SELECT 1 FROM study WHERE id = ?1 AND stage = ?2", id,
                                         WP_STUDY_BEING_WRITTEN) != 0;
        if (is_writing)
            write_pages(store, id, study, first);
        if (is_writing && first + PAGES_A_WRITE >= study->count) {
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

/* A transaction that stays open keeps the write-ahead log from being emptied. */
#define PAGES_A_READ 500

typedef struct {
    WpStore *store;
    guint pages;
    GError *failure;
} Reading;

static void end_transaction(Reading *reading) {
    g_autoptr(GError) error = NULL;
    if (!wp_sql_end(reading->store, &error) && !reading->failure)
        reading->failure = g_steal_pointer(&error);
}

static WpPageWords read_words(WpPageId page, void *data) {
    Reading *reading = data;
    if (reading->failure)
        return (WpPageWords){0};
    if (++reading->pages % PAGES_A_READ == 0) {
        end_transaction(reading);
        wp_sql_begin_reading(reading->store);
    }
    WpRows *row =
        wp_sql(reading->store, "SELECT title, headings, body FROM page_words WHERE rowid = ?1", page);
    if (!wp_sql_row(reading->store, row))
        return (WpPageWords){0};
    return (WpPageWords){wp_sql_get_text(row, 0), wp_sql_get_text(row, 1), wp_sql_get_text(row, 2)};
}

static WpStudy *make_study(WpStore *store, const WpGraph *graph, const WpStop *stop, GError **error) {
    Reading reading = {.store = store};
    wp_sql_begin_reading(store);
    g_autoptr(WpSparse) terms = wp_weigh_terms(graph, &(WpWordSource){read_words, &reading}, stop);
    end_transaction(&reading);
    if (!reading.failure)
        return wp_study_graph(graph, terms, stop);
    g_propagate_error(error, reading.failure);
    return NULL;
}

gboolean wp_store_study_graph(WpStore *store, const WpGraph *graph, const WpStop *stop, GError **error) {
    /* With nothing left to study, an empty study takes the place of the last. */
    g_autoptr(WpStudy) study = graph->fingerprint ? make_study(store, graph, stop, error) : wp_study_new(0);
    if (!study)
        return wp_is_stopped(stop);
    study->made_at = graph->fingerprint ? g_get_real_time() / G_USEC_PER_SEC : 0;
    return write_study(store, graph->audience.site, graph->audience.clearance, study, stop, error);
}

gboolean wp_store_study_site(WpStore *store, WpSiteId site, const WpFollowPlan *plan,
                             const WpRankSettings *settings, GError **error) {
    g_autoptr(WpFollower) follower = wp_follower_load(store, plan, error);
    if (!follower)
        return FALSE;
    const WpMap *map = wp_follower_map(follower);
    for (WpVisibility clearance = 0; wp_map_site(map, site) && clearance < WP_STUDIES_A_SITE; clearance++) {
        if (!wp_study_is_due(wp_map_site(map, site), clearance, g_get_real_time() / G_USEC_PER_SEC))
            continue;
        g_autoptr(WpGraph) graph = wp_graph_new(map, site, clearance);
        while (wp_graph_take_links(graph, map, settings))
            continue;
        if (!wp_store_study_graph(store, graph, NULL, error))
            return FALSE;
    }
    return TRUE;
}
