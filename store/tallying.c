#include "store/tallying.h"

#include "core/insight/tally.h"
#include "store/db/sql.h"
#include "store/time_zone.h"
#include "store/totals.h"

/* Other writers wait while these are saved. Each takes 100 bytes, so a small site's server keeps fewer. */
#define CHANGES_A_SAVE 100000U
#define FEWEST_CHANGES_A_SAVE 12500U
#define MOST_CHANGES 400000U
/* Bounds a start on a busy site, where some client is at it all day. */
#define MOST_REPLAYED 1000000

struct WpTallying {
    WpStore *store;
    const char *time_zone;
    WpLedger *ledger;
    WpTally *tally; /* NULL once the ledger was let go */
    gint64 start, saved_through;
    guint changes_a_save, full_at;
};

WpTallying *wp_tallying_new(WpStore *store, const WpMap *map, guint most_visitors, const char *time_zone,
                            gboolean is_server) {
    WpTallying *tallying = g_new(WpTallying, 1);
    *tallying = (WpTallying){.store = store,
                             .time_zone = time_zone ? time_zone : "",
                             .changes_a_save =
                                 is_server ? CLAMP(map->pages->len, FEWEST_CHANGES_A_SAVE, CHANGES_A_SAVE)
                                           : CHANGES_A_SAVE,
                             .ledger = wp_ledger_new(),
                             .start = wp_sql_run(store, "SELECT tally_from - 1 FROM state")};
    tallying->tally = wp_tally_new(map, most_visitors, tallying->ledger);
    wp_tallying_note_saved(tallying, wp_sql_run(store, "SELECT tallied_through FROM state"));
    return tallying;
}

void wp_tallying_free(WpTallying *tallying) {
    g_clear_pointer(&tallying->tally, wp_tally_free);
    wp_ledger_free(tallying->ledger);
    g_free(tallying);
}

gint64 wp_tallying_start(const WpTallying *tallying) {
    return tallying->start;
}

void wp_tallying_hear(WpTallying *tallying, const WpEvent *event, const WpViewUpdate *update) {
    if (tallying->tally)
        wp_tally_hear(tallying->tally, event, update);
}

gint64 wp_tallying_saved_through(const WpTallying *tallying) {
    return tallying->saved_through;
}

gboolean wp_tallying_is_full(WpTallying *tallying) {
    if (wp_ledger_length(tallying->ledger) < tallying->full_at)
        return FALSE;
    tallying->full_at *= 2;
    if (tallying->full_at <= MOST_CHANGES)
        return TRUE;
    g_clear_pointer(&tallying->tally, wp_tally_free);
    wp_ledger_drop_through(tallying->ledger, G_MAXINT64);
    return FALSE;
}

static GTimeZone *zone_of(gint64 view, void *zones) {
    return wp_time_zone_of_event(zones, view);
}

static void add_to_totals(const WpTallying *tallying) {
    WpStore *store = tallying->store;
    g_autoptr(GArray) zones = wp_time_zones_read(store, tallying->time_zone);
    g_autoptr(WpDailySums) sums = wp_daily_sums_new();
    wp_ledger_sum(tallying->ledger, sums, zone_of, zones);
    g_autoptr(GError) failure = NULL;
    if (wp_daily_sums_size(sums) > 0 && !wp_totals_save(store, sums, &failure) && !store->failure)
        store->failure = g_steal_pointer(&failure);
}

gboolean wp_tallying_write(WpTallying *tallying, gint64 position, gint64 replay_from) {
    WpStore *store = tallying->store;
    /* It is a write, so that a store which takes none fails before the log is read again for it. A store that
     * was rescued has neither totals nor events up to where it goes on. */
    gint64 through = wp_sql_run(
        store, "UPDATE state SET tally_from = tally_from RETURNING"
               " CASE WHEN tallied_through > expired_through THEN tallied_through ELSE expired_through END");
    if (store->failure)
        return TRUE;
    if (!tallying->tally || through < tallying->saved_through)
        return FALSE;
    wp_tallying_note_saved(tallying, wp_sql_run(store, "SELECT tallied_through FROM state"));
    if (tallying->saved_through >= position)
        return TRUE;
    add_to_totals(tallying);
    gint64 first_needed = MAX(wp_tally_first_needed_event(tallying->tally), position - MOST_REPLAYED);
    wp_sql_run(store, "UPDATE state SET tallied_through = ?1, tally_from = ?2", position,
               MIN(replay_from, first_needed));
    return TRUE;
}

void wp_tallying_note_saved(WpTallying *tallying, gint64 position) {
    tallying->saved_through = MAX(tallying->saved_through, position);
    wp_ledger_drop_through(tallying->ledger, tallying->saved_through);
    if (wp_ledger_length(tallying->ledger) < tallying->changes_a_save)
        tallying->full_at = tallying->changes_a_save;
}

gboolean wp_totals_are_behind(WpStore *store) {
    wp_sql_begin_reading(store);
    gboolean are_behind =
        wp_sql_run(store, "SELECT 1 FROM event WHERE id > (SELECT tallied_through FROM state)"
                          " AND visitor != 0 LIMIT 1") != 0;
    return wp_sql_end(store, NULL) && are_behind;
}
