/* store/tallying.h: a follower's part in the daily totals, which take each event exactly once.
 *
 * The store holds the id of the last event that the totals include, and changes both in one transaction. Any
 * process that follows the log may save; it first drops what another has saved meanwhile. So there is no
 * lease, and a process that is killed leaves only work to do.
 * Ownership: the store, the map and the zone's name outlive it.
 * Threads:   the follower's. */
#pragma once
#include "core/learn/learning.h"
#include "store/store.h"

typedef struct WpTallying WpTallying;

/* In a transaction. `time_zone` is for a store that has none yet. */
WpTallying *wp_tallying_new(WpStore *store, const WpMap *map, guint most_visitors, const char *time_zone,
                            gboolean is_server);
void wp_tallying_free(WpTallying *tallying);

/* It must hear every reader's event after this one, which rebuilds the visits that were open. */
gint64 wp_tallying_start(const WpTallying *tallying);

void wp_tallying_hear(WpTallying *tallying, const WpEvent *event, const WpViewUpdate *update);

/* The last event that the totals are known to include. */
gint64 wp_tallying_saved_through(const WpTallying *tallying);

/* Whether so much waits that it should be saved now. If that fails again and again, all of it is let go. */
gboolean wp_tallying_is_full(WpTallying *tallying);

/* In a writing transaction, once it has heard all up to `position`; `replay_from` is what the learning
 * needs. FALSE if it lacks changes that the totals lack too, so that the log must be read again. */
gboolean wp_tallying_write(WpTallying *tallying, gint64 position, gint64 replay_from);
/* After that transaction has been committed. */
void wp_tallying_note_saved(WpTallying *tallying, gint64 position);

/* Whether the log has a reader's event that the totals lack. FALSE if that cannot be read. */
gboolean wp_totals_are_behind(WpStore *store);
