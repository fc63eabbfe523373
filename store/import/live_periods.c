#include "store/import/live_periods.h"

#include "store/rows.h"

/* A log keeps whole seconds, and may stamp a request's start or its end. */
#define SLACK_MS 2000

/* The sites that a forward proxy passes share one record, so that it tells nothing of who went where. */
static gint64 recorded_as(WpStore *store, WpSiteId site) {
    return wp_sql_run(store, "SELECT id FROM site WHERE id = ?1 AND declared != 0", wp_sql_int(site));
}

static void extend(WpStore *store, WpSiteId id, WpLivePeriod period) {
    gint64 site = recorded_as(store, id);
    if (!wp_sql_run(store,
                    "UPDATE live_period SET first = CASE WHEN first < ?2 THEN first ELSE ?2 END,"
                    " last = CASE WHEN last > ?3 THEN last ELSE ?3 END"
                    " WHERE site = ?1 AND last >= ?2 - ?4 AND first <= ?3 + ?4 RETURNING 1",
                    wp_sql_int(site), wp_sql_int(period.first), wp_sql_int(period.last),
                    wp_sql_int(WP_VISIT_PAUSE_MS)))
        wp_sql_run(store, "INSERT INTO live_period VALUES (?1, ?2, ?3)", wp_sql_int(site),
                   wp_sql_int(period.first), wp_sql_int(period.last));
}

void wp_live_periods_extend(WpStore *store, const WpMap *map, const WpAction *actions, guint count) {
    g_autoptr(GHashTable) by_site = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (const WpAction *action = actions; action < actions + count; action++) {
        gint64 time = action->event.time;
        if (action->event.kind != WP_EVENT_VIEW || !(action->event.value & WP_VIEW_SERVED))
            continue;
        const WpPage *page = wp_map_find_exact(map, &action->page);
        WpSiteId site = page ? page->facts.site : wp_rows_find_site(store, &action->page);
        WpLivePeriod *period = g_hash_table_lookup(by_site, GUINT_TO_POINTER(site));
        if (period && ABS(time - period->last) <= WP_VISIT_PAUSE_MS) {
            *period = (WpLivePeriod){MIN(period->first, time), MAX(period->last, time)};
            continue;
        }
        if (period) /* the clock was set between two views */
            extend(store, site, *period);
        g_hash_table_insert(by_site, GUINT_TO_POINTER(site),
                            g_memdup2(&(WpLivePeriod){time, time}, sizeof *period));
    }
    GHashTableIter each;
    void *site;
    void *period;
    for (g_hash_table_iter_init(&each, by_site); g_hash_table_iter_next(&each, &site, &period);)
        extend(store, GPOINTER_TO_UINT(site), *(WpLivePeriod *)period);
}

GArray *wp_store_live_periods(WpStore *store, WpSiteId id, GError **error) {
    g_autoptr(GArray) periods = g_array_new(FALSE, FALSE, sizeof(WpLivePeriod));
    wp_sql_begin_reading(store);
    gint64 site = recorded_as(store, id);
    WpRows *rows =
        wp_sql(store, "SELECT first, last FROM live_period WHERE site = ?1 ORDER BY first", wp_sql_int(site));
    while (wp_sql_row(store, rows)) {
        WpLivePeriod period = {wp_sql_get_int(rows, 0) - SLACK_MS, wp_sql_get_int(rows, 1) + SLACK_MS};
        WpLivePeriod *before = periods->len ? &g_array_index(periods, WpLivePeriod, periods->len - 1) : NULL;
        if (before && before->last >= period.first)
            before->last = MAX(before->last, period.last);
        else
            g_array_append_val(periods, period);
    }
    return wp_sql_end(store, error) ? g_steal_pointer(&periods) : NULL;
}

static int against_time(const void *period, const void *time) {
    const WpLivePeriod *span = period;
    return (span->first > *(const gint64 *)time) - (span->last < *(const gint64 *)time);
}

gboolean wp_live_periods_cover(const GArray *periods, gint64 time) {
    return g_array_binary_search((GArray *)periods, &time, against_time, NULL);
}
