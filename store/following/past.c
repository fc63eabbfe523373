#include "store/following/past.h"

typedef struct {
    gint64 id, time, parent_view;
    WpPageId page, from;
    guint32 visit, voter;
} View;

/* An event that says more of a view: another witness, or its reading time. */
typedef struct {
    gint64 id;
    guint view; /* its index, as the next */
} Remark;

typedef struct {
    gint64 start;
    guint last_view;
    gboolean has_begun, has_click, is_learned;
} Visit;

struct WpPast {
    WpStore *store;
    WpFollowPlan plan;
    GArray *views, *remarks; /* by id */
    GArray *visits;          /* by number */
    GPtrArray *clicked;      /* the visits that count, by their start */
    GArray *seen_as;         /* by page: what it stands for after merging; 0 if it does not count */
};

/* For views and remarks, which both begin with their id. */
static int by_id(const void *left, const void *right) {
    return (*(const gint64 *)left > *(const gint64 *)right) -
           (*(const gint64 *)left < *(const gint64 *)right);
}

static View *find_view(const WpPast *past, gint64 id) {
    guint index = 0;
    return g_array_binary_search(past->views, &id, by_id, &index) ? &g_array_index(past->views, View, index)
                                                                  : NULL;
}

static void hear(const WpEvent *event, const WpViewUpdate *news, void *data) {
    WpPast *past = data;
    if (news->visit >= past->visits->len)
        g_array_set_size(past->visits, news->visit + 1);
    View told = {news->view, event->time, news->parent_view,          news->page,
                 news->from, news->visit, wp_event_short_voter(event)};
    View *view = news->view == event->id ? NULL : find_view(past, news->view);
    if (news->view == event->id)
        g_array_append_val(past->views, told);
    if (!view)
        return;
    Remark remark = {event->id, (guint)(view - &g_array_index(past->views, View, 0))};
    g_array_append_val(past->remarks, remark);
    if (event->kind == WP_EVENT_VIEW)
        *view = told;
    view->page = news->page;
}

static WpPageId seen_as(const WpPast *past, WpPageId id) {
    return id < past->seen_as->len ? g_array_index(past->seen_as, WpPageId, id) : 0;
}

static void note_pages(WpPast *past, const WpMap *map, const WpAudience *audience) {
    g_array_set_size(past->seen_as, map->pages->len);
    for (WpPageId id = 1; id < map->pages->len; id++) {
        const WpPage *page = wp_map_resolve(map, id);
        if (page && (!audience || wp_may_show(page, audience)))
            g_array_index(past->seen_as, WpPageId, id) = page->facts.id;
    }
}

static int by_start(const void *left, const void *right) {
    const Visit *a = *(const Visit *const *)left;
    const Visit *b = *(const Visit *const *)right;
    return (a->start > b->start) - (a->start < b->start);
}

static void order_visits(WpPast *past, WpPeriod period) {
    for (guint i = 0; i < past->views->len; i++) {
        const View *view = &g_array_index(past->views, View, i);
        Visit *visit = &g_array_index(past->visits, Visit, view->visit);
        if (!seen_as(past, view->page))
            continue;
        if (!visit->has_begun)
            *visit = (Visit){.start = view->time, .has_begun = TRUE};
        visit->has_click |= seen_as(past, view->from) != 0;
        visit->last_view = i;
    }
    for (guint i = 0; i < past->visits->len; i++) {
        Visit *visit = &g_array_index(past->visits, Visit, i);
        if (visit->has_click && visit->start >= period.first && visit->start < period.end)
            g_ptr_array_add(past->clicked, visit);
    }
    g_ptr_array_sort(past->clicked, by_start);
}

WpPast *wp_past_read(WpStore *store, WpFollowPlan plan, WpPeriod period, const WpAudience *audience,
                     GError **error) {
    g_autoptr(WpPast) past = g_new0(WpPast, 1);
    *past = (WpPast){.store = store,
                     .plan = plan,
                     .views = g_array_new(FALSE, FALSE, sizeof(View)),
                     .remarks = g_array_new(FALSE, FALSE, sizeof(Remark)),
                     .visits = g_array_new(FALSE, TRUE, sizeof(Visit)),
                     .clicked = g_ptr_array_new(),
                     .seen_as = g_array_new(FALSE, TRUE, sizeof(WpPageId))};
    plan.on_view = hear;
    plan.view_data = past;
    g_autoptr(WpFollower) listener = wp_follower_load(store, &plan, error);
    if (!listener)
        return NULL;
    note_pages(past, wp_follower_map(listener), audience);
    order_visits(past, period);
    return g_steal_pointer(&past);
}

void wp_past_free(WpPast *past) {
    g_array_unref(past->views);
    g_array_unref(past->remarks);
    g_array_unref(past->visits);
    g_ptr_array_unref(past->clicked);
    g_array_unref(past->seen_as);
    g_free(past);
}

void wp_past_drop_repeats(WpPast *past) {
    g_autoptr(GHashTable) voters = g_hash_table_new(NULL, NULL);
    guint kept = 0;
    for (guint i = 0; i < past->clicked->len; i++) {
        Visit *visit = past->clicked->pdata[i];
        if (g_hash_table_add(voters,
                             GUINT_TO_POINTER(g_array_index(past->views, View, visit->last_view).voter)))
            past->clicked->pdata[kept++] = visit;
    }
    g_ptr_array_set_size(past->clicked, (gint)kept);
}

guint wp_past_count(const WpPast *past) {
    return past->clicked->len;
}

static GArray *path_of(const WpPast *past, const Visit *visit) {
    GArray *path = g_array_new(FALSE, FALSE, sizeof(WpPageId));
    for (const View *view = &g_array_index(past->views, View, visit->last_view); view && view->from;
         view = view->parent_view < view->id ? find_view(past, view->parent_view) : NULL) {
        const WpPageId ends[] = {seen_as(past, view->page), seen_as(past, view->from)};
        if (ends[0] && ends[1])
            g_array_append_vals(path, path->len ? ends + 1 : ends, path->len ? 1 : 2);
        else if (path->len)
            break;
    }
    WpPageId *pages = (WpPageId *)(void *)path->data;
    for (guint i = 0; i < path->len / 2; i++) {
        WpPageId later = pages[i];
        pages[i] = pages[path->len - 1 - i];
        pages[path->len - 1 - i] = later;
    }
    return path;
}

GPtrArray *wp_past_paths(const WpPast *past, guint first, guint end) {
    GPtrArray *paths = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = first; i < end; i++) {
        g_autoptr(GArray) path = path_of(past, past->clicked->pdata[i]);
        if (path->len)
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    return paths;
}

static gboolean is_learned(const WpEvent *event, void *data) {
    const WpPast *past = data;
    const View *view = find_view(past, event->id);
    guint index = 0;
    if (!view && g_array_binary_search(past->remarks, &event->id, by_id, &index))
        view = &g_array_index(past->views, View, g_array_index(past->remarks, Remark, index).view);
    return event->kind == WP_EVENT_LISTED ||
           (view && g_array_index(past->visits, Visit, view->visit).is_learned);
}

WpFollower *wp_past_learn(WpPast *past, guint count, WpMap **map, GError **error) {
    for (guint i = 0; i < past->clicked->len; i++)
        ((Visit *)past->clicked->pdata[i])->is_learned = i < count;
    WpFollowPlan plan = past->plan;
    plan.learns_from = is_learned;
    plan.view_data = past;
    WpFollower *follower = wp_follower_load(past->store, &plan, error);
    *map = follower ? wp_follower_unshared_map(follower) : NULL;
    for (WpSiteId id = 1; *map && id < (*map)->sites->len; id++)
        if (wp_map_site(*map, id))
            g_clear_pointer(&wp_map_site(*map, id)->fit.groups, wp_groups_free);
    return follower;
}
