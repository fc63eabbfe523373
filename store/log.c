#include "store/log.h"

#include <sodium.h>
#include <string.h>

#include "store/missing.h"
#include "store/rows.h"
#include "store/sources.h"

/* Live periods. */

/* A log keeps whole seconds, and may stamp a request's start or its end. */
#define SLACK_MS 2000

/* The sites that a forward proxy passes share one record, so that it tells nothing of who went where. */
static gint64 recorded_as(WpStore *store, WpSiteId site) {
    return wp_sql_run(store, "SELECT id FROM site WHERE id = ?1 AND declared != 0", site);
}

static void extend_period(WpStore *store, WpSiteId id, WpLivePeriod period) {
    gint64 site = recorded_as(store, id);
    if (!wp_sql_run(store,
                    "UPDATE live_period SET first = CASE WHEN first < ?2 THEN first ELSE ?2 END,"
                    " last = CASE WHEN last > ?3 THEN last ELSE ?3 END"
                    " WHERE site = ?1 AND last >= ?2 - ?4 AND first <= ?3 + ?4 RETURNING 1",
                    site, period.first, period.last, WP_VISIT_PAUSE_MS))
        wp_sql_run(store, "INSERT INTO live_period VALUES (?1, ?2, ?3)", site, period.first, period.last);
}

static void extend_live_periods(WpStore *store, const WpMap *map, const WpAction *actions, guint count) {
    g_autoptr(GHashTable) by_site = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (const WpAction *action = actions; action < actions + count; action++) {
        gint64 time = action->event.time;
        if (!wp_event_is_view(&action->event) || !(action->event.value & (WP_VIEW_SERVED | WP_VIEW_SHOWN)))
            continue;
        const WpPage *page = wp_map_find_exact(map, &action->page);
        WpSiteId site = page ? page->facts.site : wp_rows_find_site(store, &action->page);
        WpLivePeriod *period = g_hash_table_lookup(by_site, GUINT_TO_POINTER(site));
        if (period && ABS(time - period->last) <= WP_VISIT_PAUSE_MS) {
            *period = (WpLivePeriod){MIN(period->first, time), MAX(period->last, time)};
            continue;
        }
        if (period) /* the clock was set between two views */
            extend_period(store, site, *period);
        g_hash_table_insert(by_site, GUINT_TO_POINTER(site),
                            g_memdup2(&(WpLivePeriod){time, time}, sizeof *period));
    }
    GHashTableIter each;
    void *site;
    void *period;
    for (g_hash_table_iter_init(&each, by_site); g_hash_table_iter_next(&each, &site, &period);)
        extend_period(store, GPOINTER_TO_UINT(site), *(WpLivePeriod *)period);
}

GArray *wp_store_live_periods(WpStore *store, WpSiteId site, GError **error) {
    g_autoptr(GArray) periods = g_array_new(FALSE, FALSE, sizeof(WpLivePeriod));
    wp_sql_begin_reading(store);
    WpRows *rows = wp_sql(store, "SELECT first, last FROM live_period WHERE site = ?1 ORDER BY first",
                          recorded_as(store, site));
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

/* Keys. */

#define LASTING (-1)

guint64 wp_visitor_today(const WpVisitorKeys *keys, const WpClient *client) {
    return wp_pseudonym(client->is_named ? &keys->names : &keys->today, client->browser);
}

static gint64 oldest_living_day(gint64 time) {
    return wp_day_of(time - WP_KEY_OVERLAP_MS);
}

gboolean wp_visitor_keys_are_current(const WpVisitorKeys *keys, gint64 time) {
    return keys->today.day == wp_day_of(time) &&
           (!keys->yesterday.day || keys->yesterday.day >= oldest_living_day(time));
}

static WpVisitorKey load_key(WpStore *store, gint64 day) {
    WpVisitorKey key = {0};
    WpRows *row = wp_sql(store, "SELECT key FROM visitor_key WHERE day = ?1", day);
    if (wp_sql_row(store, row) && wp_sql_get_size(row, 0) == sizeof key.bytes) {
        key.day = day;
        memcpy(key.bytes, wp_sql_get_blob(row, 0), sizeof key.bytes);
    }
    return key;
}

static WpVisitorKey ensure_key(WpStore *store, gint64 day) {
    guint8 fresh[WP_VISITOR_KEY_BYTES];
    randombytes_buf(fresh, sizeof fresh);
    wp_sql_run(store, "INSERT INTO visitor_key VALUES (?1, ?2) ON CONFLICT DO NOTHING", day,
               wp_sql_blob(fresh, sizeof fresh));
    return load_key(store, day);
}

gboolean wp_store_renew_keys(WpStore *store, gint64 time, WpVisitorKeys *keys, GError **error) {
    gint64 day = wp_day_of(time);
    wp_sql_begin_writing(store);
    gboolean destroyed = wp_sql_run(store, "DELETE FROM visitor_key WHERE day >= 0 AND day < ?1 RETURNING 1",
                                    oldest_living_day(time)) != 0;
    WpVisitorKeys loaded = {ensure_key(store, day), load_key(store, day - 1), ensure_key(store, LASTING)};
    if (!wp_sql_end(store, error))
        return FALSE;
    if (destroyed)
        wp_sql_purge_journal(store);
    *keys = loaded;
    return TRUE;
}

/* Appending. */

static gboolean is_known(const WpPage *page) {
    return page && (page->facts.visited || page->facts.kind == WP_COPY_PAGE ||
                    page->facts.kind == WP_COPY_DOUBTED || page->merged_into);
}

static WpPageId find_page(WpStore *store, const WpMap *map, const WpUrl *url) {
    const WpPage *page = wp_map_find_exact(map, url);
    return is_known(page) ? page->facts.id : wp_rows_find_known_page(store, url);
}

/* Neither visited before, nor named by a link or a sitemap. */
static gboolean is_unheard_of(WpStore *store, const WpMap *map, const WpUrl *url) {
    return !wp_map_find_exact(map, url) &&
           !wp_sql_run(store, "SELECT 1 FROM " WP_PAGE_AT, url->origin, url->path);
}

static WpPageId visit_page(WpStore *store, const WpMap *map, const WpUrl *url) {
    const WpPage *known = wp_map_find_exact(map, url);
    return known && known->facts.visited ? known->facts.id : wp_rows_visit_page(store, url);
}

void wp_action_sign(WpAction *action, const WpVisitorKeys *keys) {
    WpEvent *event = &action->event;
    const WpClient *client = &action->client;
    gboolean was_yesterday = wp_day_of(event->time) == keys->yesterday.day;
    const WpVisitorKey *key = was_yesterday ? &keys->yesterday : &keys->today;
    event->visitor = wp_pseudonym(client->is_named ? &keys->names : key, client->browser);
    guint64 address = client->is_named ? client->browser : client->address;
    event->address = address ? wp_pseudonym(key, address) : 0;
    if (keys->yesterday.day && !was_yesterday && !client->is_named)
        event->former_visitor = wp_pseudonym(&keys->yesterday, client->browser);
}

guint wp_log_append(WpStore *store, const WpMap *map, WpNewPages *new_pages, WpLostReaders *lost,
                    const WpAction *actions, guint count) {
    if (count == 0)
        return 0;
    guint over_limit = 0;
    for (const WpAction *action = actions; action < actions + count; action++) {
        WpEvent event = action->event;
        if (action->search)
            continue;
        const WpUrl *missed = wp_lost_readers_apply(lost, action);
        if (event.kind == WP_EVENT_MISSED) {
            wp_missing_append(store, event, find_page(store, map, &action->referrer), &action->page);
            continue;
        }
        if (action->proves_page && is_unheard_of(store, map, &action->page) &&
            !wp_new_pages_admit(new_pages, &event, &action->page)) {
            over_limit++;
            continue;
        }
        event.page = (action->proves_page ? visit_page : find_page)(store, map, &action->page);
        if (!event.page) {
            over_limit += action->proves_page != FALSE;
            continue;
        }
        if (!event.kind) /* it only proves its page */
            continue;
        const WpUrl *referrer = &action->referrer;
        if (event.value & WP_VIEW_SERVED && referrer->origin && g_str_equal(referrer->path, "/") &&
            !g_str_equal(referrer->origin, action->page.origin)) {
            event.referrer = (WpPageId)wp_sql_run(
                store, "SELECT site FROM site_origin WHERE origin = ?1 ORDER BY folder LIMIT 1",
                referrer->origin);
            event.value |= WP_VIEW_FROM_SITE;
        } else {
            event.referrer = find_page(store, map, referrer);
        }
        if (action->source)
            event.source = wp_source_number(store, action->source, wp_day_of(event.time));
        wp_rows_append_event(store, &event);
        if (missed)
            wp_exit_append(store, &event, missed);
    }
    extend_live_periods(store, map, actions, count);
    return over_limit;
}

gint64 wp_store_last_event(WpStore *store) {
    wp_sql_begin_reading(store);
    gint64 id = wp_sql_run(store, "SELECT max(id) FROM event");
    return wp_sql_end(store, NULL) ? id : 0;
}
