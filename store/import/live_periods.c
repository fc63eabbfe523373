#include "store/import/live_periods.h"

#include "store/sql.h"

/* A log keeps whole seconds, and may stamp a request's start or its end. */
#define SLACK_MS 2000

/* The sites that a forward proxy passes share one record, so that it tells nothing of who went where. */
static gint64 recorded_as(WpStore *store, const char *origin) {
    return wp_sql_run(
        store,
        "SELECT id FROM site_origin JOIN site ON site = id WHERE site_origin.origin = ?1 AND declared != 0",
        wp_sql_text(origin));
}

static void extend(WpStore *store, const char *origin, WpLivePeriod period) {
    gint64 site = recorded_as(store, origin);
    if (!wp_sql_run(store,
                    "UPDATE live_period SET first = CASE WHEN first < ?2 THEN first ELSE ?2 END,"
                    " last = CASE WHEN last > ?3 THEN last ELSE ?3 END"
                    " WHERE site = ?1 AND last >= ?2 - ?4 AND first <= ?3 + ?4 RETURNING 1",
                    wp_sql_int(site), wp_sql_int(period.first), wp_sql_int(period.last),
                    wp_sql_int(WP_VISIT_PAUSE_MS)))
        wp_sql_run(store, "INSERT INTO live_period VALUES (?1, ?2, ?3)", wp_sql_int(site),
                   wp_sql_int(period.first), wp_sql_int(period.last));
}

void wp_live_periods_extend(WpStore *store, const WpAction *actions, guint count) {
    const char *origin = NULL;
    WpLivePeriod period = {0};
    for (const WpAction *action = actions; action < actions + count; action++) {
        gint64 time = action->event.time;
        if (action->event.kind != WP_EVENT_VIEW || !(action->event.value & WP_VIEW_SERVED))
            continue;
        /* The clock may have been set between two of them. */
        if (g_strcmp0(origin, action->page.origin) != 0 || ABS(time - period.last) > WP_VISIT_PAUSE_MS) {
            if (origin)
                extend(store, origin, period);
            origin = action->page.origin;
            period = (WpLivePeriod){time, time};
        }
        period = (WpLivePeriod){MIN(period.first, time), MAX(period.last, time)};
    }
    if (origin)
        extend(store, origin, period);
}

GArray *wp_store_live_periods(WpStore *store, const char *origin, GError **error) {
    g_autoptr(GArray) periods = g_array_new(FALSE, FALSE, sizeof(WpLivePeriod));
    wp_sql_begin_reading(store);
    gint64 site = recorded_as(store, origin);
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
