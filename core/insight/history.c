#include "core/insight/history.h"

#define MOST_READING_MS 0xffffff
#define LANDINGS 65536

/* Where a visitor's latest visit began. One may push out another's. */
struct WpLanding {
    guint64 visitor;
    gint64 last_time;
    WpPageId page;
    guint32 visit;
};

WpHistory *wp_history_new(void) {
    WpHistory *history = g_new0(WpHistory, 1);
    history->views = g_array_new(FALSE, FALSE, sizeof(WpPastView));
    history->misses = g_array_new(FALSE, FALSE, sizeof(WpPastMiss));
    history->visit_numbers = g_array_new(FALSE, TRUE, sizeof(guint32));
    history->landings = g_new0(WpLanding, LANDINGS);
    return history;
}

void wp_history_free(WpHistory *history) {
    g_array_unref(history->views);
    g_array_unref(history->misses);
    g_array_unref(history->visit_numbers);
    g_free(history->landings);
    g_free(history);
}

/* Its index plus one, or 0. Ids rise by one at least, so it is no further from the end than they differ. */
static guint32 number_of(const WpHistory *history, gint64 id) {
    guint end = history->views->len;
    gint64 behind = id && end ? wp_history_view(history, end - 1)->id - id : -1;
    if (behind < 0)
        return 0;
    guint first = end - 1 - (guint)MIN(behind, end - 1);
    while (end - first > 1 && wp_history_view(history, first)->id != id) {
        guint middle = first + (end - first) / 2;
        if (wp_history_view(history, middle)->id > id)
            end = middle;
        else
            first = middle;
    }
    return wp_history_view(history, first)->id == id ? first + 1 : 0;
}

static void let_older_half_go(WpHistory *history) {
    const guint half = WP_MOST_PAST_VIEWS / 2;
    g_array_remove_range(history->views, 0, half);
    for (guint i = 0; i < history->views->len; i++) {
        WpPastView *view = &g_array_index(history->views, WpPastView, i);
        view->parent = view->parent > half ? view->parent - half : 0;
    }
    history->is_cut = TRUE;
}

static void hear_miss(WpHistory *history, const WpEvent *event) {
    if (history->misses->len == WP_MOST_PAST_VIEWS)
        g_array_remove_range(history->misses, 0, WP_MOST_PAST_VIEWS / 2);
    WpPastMiss miss = {event->time, wp_event_voter(event), event->page, event->value};
    g_array_append_val(history->misses, miss);
}

static guint32 *number_for(const WpHistory *history, guint32 visit) {
    if (visit >= history->visit_numbers->len)
        g_array_set_size(history->visit_numbers, visit + 1);
    return &g_array_index(history->visit_numbers, guint32, visit);
}

/* Back or reload to a visit's first page has no referrer, so the learner takes it for a new visit. */
static gboolean goes_on_with_visit(const WpHistory *history, const WpEvent *event, const WpViewNews *news) {
    WpLanding *landing = &history->landings[event->visitor / 2 % LANDINGS];
    gboolean is_recent = landing->visitor == event->visitor && event->time >= landing->last_time &&
                         event->time - landing->last_time < WP_VISIT_PAUSE_MS;
    gboolean is_back = !news->from && is_recent && landing->page == news->page;
    if (is_back)
        *number_for(history, news->visit) = landing->visit;
    else if (!news->from && !news->is_return)
        *landing = (WpLanding){event->visitor, event->time, news->page, news->visit};
    if (is_recent)
        landing->last_time = event->time;
    return is_back;
}

void wp_history_hear(const WpEvent *event, const WpViewNews *news, void *data) {
    WpHistory *history = data;
    if (event->kind == WP_EVENT_MISSED) {
        hear_miss(history, event);
        return;
    }
    if (news->view == event->id) {
        if (history->views->len == WP_MOST_PAST_VIEWS)
            let_older_half_go(history);
        WpPastView view = {.id = event->id,
                           .time = event->time,
                           .visitor = event->visitor,
                           .voter = wp_event_short_voter(event),
                           .is_return = goes_on_with_visit(history, event, news) || news->is_return};
        g_array_append_val(history->views, view);
    }
    guint32 number = news->view == event->id ? history->views->len : number_of(history, news->view);
    if (!number)
        return;
    WpPastView *view = &g_array_index(history->views, WpPastView, number - 1);
    if (event->kind == WP_EVENT_READING) {
        view->reading_ms = MAX(view->reading_ms, MIN(event->value, MOST_READING_MS));
        return;
    }
    guint32 parent = number_of(history, news->parent_view);
    if (news->is_click) /* a later witness may know the referrer */
        view->is_return = FALSE;
    view->page = news->page;
    view->from = news->from;
    view->parent = parent < number ? parent : 0;
    view->visit = *number_for(history, news->visit) ? *number_for(history, news->visit) : news->visit;
    view->place = MAX(view->place, event->value >> WP_VIEW_PLACE_SHIFT);
    history->visits = MAX(history->visits, news->visit);
}
