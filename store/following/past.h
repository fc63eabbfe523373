/* store/following/past.h: the visits with a click that the log holds, in the order in which they began, and
 * maps that know only the earlier ones.
 * Ownership: the store and the plan's settings outlive it and its followers. */
#pragma once
#include "core/insight/traffic.h"
#include "core/map/visibility.h"
#include "store/following/follower.h"

typedef struct WpPast WpPast;

/* Those that began in the period, on any site. With an audience, only the clicks between pages that it may
 * see count. */
WpPast *wp_past_read(WpStore *store, WpFollowPlan plan, WpPeriod period, const WpAudience *audience,
                     GError **error);
void wp_past_free(WpPast *past);

/* Keeps only each address's first visit of a day. Call it before learning. */
void wp_past_drop_repeats(WpPast *past);

guint wp_past_count(const WpPast *past);

/* A GArray of WpPageId for each of the visits from `first` up to `end`: the trail of its last view, or the
 * last stretch of it that the audience may see. A visit that ended back at its start has none. */
GPtrArray *wp_past_paths(const WpPast *past, guint first, guint end);

/* Learns from the first `count` visits alone. The follower is never to be advanced or saved, so its map is
 * the caller's to change. It has no groups, since those know later visits. */
WpFollower *wp_past_learn(WpPast *past, guint count, WpMap **map, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpPast, wp_past_free)
