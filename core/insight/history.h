/* core/insight/history.h: the readers' views that the log still holds, each once, for the owner's questions.
 * Pages are as they were when viewed: they may since have been merged or forgotten.
 * Threads: any number of readers, or one writer. */
#pragma once
#include "core/learn/learning.h"

/* Past this, the older half is let go. */
#define WP_MOST_PAST_VIEWS 4000000

typedef struct {
    gint64 id;   /* of the event that first told of it */
    gint64 time; /* Unix milliseconds */
    guint64 visitor;
    guint32 voter;
    WpPageId page;           /* 0: it was no view after all */
    WpPageId from;           /* 0 where a visit starts */
    guint32 parent;          /* the index of the earlier view of `from`, plus one; 0 if that was never seen */
    guint32 visit;           /* from 1 */
    guint32 reading_ms : 24; /* 0 when unknown */
    guint32 place : 4;       /* in the panel, from 1, of the link that led here; else 0 */
    guint32 is_return : 1;   /* by Back or reload: `from` is then where the page was first reached from */
} WpPastView;

/* A click on a link to a page that was not there. */
typedef struct {
    gint64 time;
    guint64 voter;
    WpPageId from;
    guint32 address; /* the store's number for it */
} WpPastMiss;

typedef struct WpLanding WpLanding;

typedef struct {
    GArray *views;  /* of WpPastView, in the log's order, which imports make differ from that of time */
    GArray *misses; /* of WpPastMiss */
    GArray *visit_numbers; /* guint32, by the learner's number for a visit: that of an earlier one which it
                              goes on with; or 0 */
    WpLanding *landings;
    guint32 visits;  /* the highest number */
    gboolean is_cut; /* older views were let go */
} WpHistory;

WpHistory *wp_history_new(void);
void wp_history_free(WpHistory *history);

/* A follower's `on_view`; `data` is the history. */
void wp_history_hear(const WpEvent *event, const WpViewNews *news, void *data);

static inline const WpPastView *wp_history_view(const WpHistory *history, guint index) {
    return &g_array_index(history->views, WpPastView, index);
}

static inline gboolean wp_view_is_click(const WpPastView *view) {
    return view->from && !view->is_return;
}
