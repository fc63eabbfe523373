/* store/following/views.h: the views in the log, each once, however many witnesses reported it. */
#pragma once
#include "store/following/follower.h"

typedef struct {
    gint64 id;
    gint64 time; /* Unix milliseconds */
    guint64 visitor;
    WpPageId page, from; /* `from` is 0 where a visit starts, and `page` on a return to there */
} WpView;

/* In the log's order. */
gboolean wp_store_each_view(WpStore *store, WpFollowPlan plan,
                            void (*on_view)(const WpView *view, void *data), void *data, GError **error);
