/* store/log.h: appending to the event log, with what goes beside it: the daily keys that make visitors'
 * pseudonyms, and the periods that were recorded live. */
#pragma once
#include "core/learn/action.h"
#include "core/learn/lost_readers.h"
#include "core/learn/new_pages.h"
#include "core/map/map.h"
#include "store/store.h"

/* Yesterday's key lives this far into today, so that trails cross midnight. */
#define WP_KEY_OVERLAP_MS ((gint64)30 * 60 * 1000)

typedef struct {
    WpVisitorKey today;
    WpVisitorKey yesterday; /* day 0 once destroyed */
    WpVisitorKey names;     /* for the user names that a front proxy gives */
} WpVisitorKeys;

/* The pseudonym under which a client's views are stored today. */
guint64 wp_visitor_today(const WpVisitorKeys *keys, const WpClient *client);

/* Whether `keys` are right for this time, in Unix milliseconds. */
gboolean wp_visitor_keys_are_current(const WpVisitorKeys *keys, gint64 time);

/* Loads the keys for `time`, making today's if need be, and destroys those that have expired. */
gboolean wp_store_renew_keys(WpStore *store, gint64 time, WpVisitorKeys *keys, GError **error);

/* Gives the action's event its pseudonyms. */
void wp_action_sign(WpAction *action, const WpVisitorKeys *keys);

/* Appends the signed actions, but for searches, inside a writing transaction; `map` saves most look-ups.
 * One that names no known or admitted page is left out. Gives the number that would have made a page too
 * many, in all or for the day. */
guint wp_log_append(WpStore *store, const WpMap *map, WpNewPages *new_pages, WpLostReaders *lost,
                    const WpAction *actions, guint count);

/* The id of the log's last event; 0 if it cannot be read. */
gint64 wp_store_last_event(WpStore *store);

/* When a proxy was recording a site's readers, so that an import of the same
 * hours does not count them again. */
typedef struct {
    gint64 first, last; /* Unix milliseconds */
} WpLivePeriod;

/* An array of WpLivePeriod, in order and apart; NULL on an error. */
GArray *wp_store_live_periods(WpStore *store, WpSiteId site, GError **error);

gboolean wp_live_periods_cover(const GArray *periods, gint64 time);
