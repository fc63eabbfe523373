#include "store/study/run.h"

#include "core/study/analysis.h"
#include "core/study/lsi.h"
#include "store/study/records.h"

/* A reader that stays keeps the write-ahead log from being emptied. */
#define PAGES_A_TRANSACTION 500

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
    if (++reading->pages % PAGES_A_TRANSACTION == 0) {
        end_transaction(reading);
        wp_sql_begin_reading(reading->store);
    }
    WpRows *row = wp_sql(reading->store, "SELECT title, headings, body FROM page_words WHERE rowid = ?1",
                         wp_sql_int(page));
    if (!wp_sql_row(reading->store, row))
        return (WpPageWords){0};
    return (WpPageWords){wp_sql_get_text(row, 0), wp_sql_get_text(row, 1), wp_sql_get_text(row, 2)};
}

static WpStudy *make_study(WpStore *store, const WpGraph *circle, const WpStop *stop, GError **error) {
    Reading reading = {.store = store};
    wp_sql_begin_reading(store);
    g_autoptr(WpSparse) terms = wp_weigh_terms(circle, &(WpWordSource){read_words, &reading}, stop);
    end_transaction(&reading);
    if (!reading.failure)
        return wp_study_graph(circle, terms, stop);
    g_propagate_error(error, reading.failure);
    return NULL;
}

gboolean wp_store_study_circle(WpStore *store, const WpGraph *circle, const WpStop *stop, GError **error) {
    /* With nothing left to study, an empty study takes the place of the last. */
    g_autoptr(WpStudy) study = circle->fingerprint ? make_study(store, circle, stop, error) : wp_study_new(0);
    if (!study)
        return wp_is_stopped(stop);
    study->made_at = circle->fingerprint ? g_get_real_time() / G_USEC_PER_SEC : 0;
    return wp_records_write_study(store, circle->audience.site, circle->audience.clearance, study, stop,
                                  error);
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
        g_autoptr(WpGraph) circle = wp_graph_new(map, site, clearance);
        while (wp_graph_take_links(circle, map, settings))
            continue;
        if (!wp_store_study_circle(store, circle, NULL, error))
            return FALSE;
    }
    return TRUE;
}
