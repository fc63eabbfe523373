#include "store/following/views.h"

#include <stdlib.h>

/* A later witness may still correct a view while it is among this many of the latest. */
#define OPEN_VIEWS 100000

typedef struct {
    GArray *open;
    void (*on_view)(const WpView *view, void *data);
    void *data;
} Window;

static void close_oldest(Window *window, guint count) {
    for (guint i = 0; i < count; i++)
        if (g_array_index(window->open, WpView, i).page)
            window->on_view(&g_array_index(window->open, WpView, i), window->data);
    g_array_remove_range(window->open, 0, count);
}

static int by_id(const void *left, const void *right) {
    gint64 difference = ((const WpView *)left)->id - ((const WpView *)right)->id;
    return (difference > 0) - (difference < 0);
}

static void hear(const WpEvent *event, const WpViewUpdate *news, void *data) {
    Window *window = data;
    WpView view = {news->view, event->time, event->visitor, news->page,
                   news->is_return && !news->from ? news->page : news->from};
    guint index = 0;
    if (news->view == event->id) {
        g_array_append_val(window->open, view);
    } else if (g_array_binary_search(window->open, &view, by_id, &index)) {
        g_array_index(window->open, WpView, index).page = news->page;
        if (news->from)
            g_array_index(window->open, WpView, index).from = news->from;
    }
    if (window->open->len == 2 * OPEN_VIEWS)
        close_oldest(window, OPEN_VIEWS);
}

gboolean wp_store_each_view(WpStore *store, WpFollowPlan plan,
                            void (*on_view)(const WpView *view, void *data), void *data, GError **error) {
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(WpView));
    Window window = {.open = open, .on_view = on_view, .data = data};
    plan.on_view = hear;
    plan.view_data = &window;
    g_autoptr(WpFollower) follower = wp_follower_load(store, &plan, error);
    if (follower)
        close_oldest(&window, open->len);
    return follower != NULL;
}
