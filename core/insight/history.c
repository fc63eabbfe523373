#include "core/insight/history.h"

#define MOST_READING_MS 0xffffff

WpHistory *wp_history_new(void) {
    WpHistory *history = g_new0(WpHistory, 1);
    history->views = g_array_new(FALSE, FALSE, sizeof(WpPastView));
    history->misses = g_array_new(FALSE, FALSE, sizeof(WpPastMiss));
    return history;
}

void wp_history_free(WpHistory *history) {
    g_array_unref(history->views);
    g_array_unref(history->misses);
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
    WpPastMiss miss = {event->time, event->visitor, event->page, event->value};
    g_array_append_val(history->misses, miss);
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
        WpPastView view = {
            .id = event->id, .time = event->time, .visitor = event->visitor, .is_return = !!news->is_return};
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
    view->page = news->page;
    view->from = news->from;
    view->parent = parent < number ? parent : 0;
    view->visit = news->visit;
    view->place = MAX(view->place, event->value >> WP_VIEW_PLACE_SHIFT);
    history->visits = MAX(history->visits, news->visit);
}
