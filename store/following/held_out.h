/* store/following/held_out.h: splits a store's visits in time: a map learned from the earlier ones, and the
 * paths of the rest. */
#pragma once
#include "store/following/follower.h"

#define WP_LEARNING_SHARE 0.8

typedef struct {
    WpFollower *follower; /* its map has learned from the earlier visits alone */
    GPtrArray *paths;     /* of GArray of WpPageId: the trail of each later visit's last view */
    guint learned_visits;
} WpHeldOut;

/* Of the earlier visits, only the first `used_share` are learned from. Pages whose written links the store
 * lacks take them from `crawled`, which may be NULL, and all take their related pages and weights from it. */
gboolean wp_hold_out(WpHeldOut *held_out, WpStore *store, WpFollowPlan plan, double used_share,
                     const WpMap *crawled, GError **error);
void wp_held_out_clear(WpHeldOut *held_out);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpHeldOut, wp_held_out_clear)
