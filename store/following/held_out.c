#include "store/following/held_out.h"

#include <math.h>

#include "core/map/survey.h"
#include "core/study/meaning.h"

typedef struct {
    gint64 id, parent_view;
    WpPageId page, from;
    guint32 visit;
} View;

typedef struct {
    gint64 start;
    guint32 number;
    guint last_view; /* its index */
    gboolean has_click, is_learned;
} Visit;

typedef struct {
    GArray *views;  /* by id */
    GArray *visits; /* by number */
} History;

static int by_id(const void *left, const void *right) {
    return (((const View *)left)->id > ((const View *)right)->id) -
           (((const View *)left)->id < ((const View *)right)->id);
}

static const View *find_view(const History *history, gint64 id) {
    guint index = 0;
    return g_array_binary_search(history->views, &(View){.id = id}, by_id, &index)
               ? &g_array_index(history->views, View, index)
               : NULL;
}

static void hear(const WpEvent *event, const WpViewNews *news, void *data) {
    History *history = data;
    if (news->view != event->id)
        return;
    if (news->visit >= history->visits->len)
        g_array_set_size(history->visits, news->visit + 1);
    Visit *visit = &g_array_index(history->visits, Visit, news->visit);
    if (!visit->number)
        *visit = (Visit){.start = event->time, .number = news->visit};
    visit->has_click |= news->from != 0;
    visit->last_view = history->views->len;
    View view = {event->id, news->parent_view, news->page, news->from, news->visit};
    g_array_append_val(history->views, view);
}

static gboolean is_learned(const WpEvent *event, void *data) {
    const History *history = data;
    const View *view = event->kind == WP_EVENT_VIEW ? find_view(history, event->id) : NULL;
    return event->kind == WP_EVENT_LISTED ||
           (view && g_array_index(history->visits, Visit, view->visit).is_learned);
}

static GArray *path_of(const History *history, const Visit *visit) {
    GArray *path = g_array_new(FALSE, FALSE, sizeof(WpPageId));
    const View *view = &g_array_index(history->views, View, visit->last_view);
    g_array_append_val(path, view->page);
    for (; view && view->from;
         view = view->parent_view < view->id ? find_view(history, view->parent_view) : NULL)
        g_array_append_val(path, view->from);
    WpPageId *pages = (WpPageId *)(void *)path->data;
    for (guint i = 0; i < path->len / 2; i++) {
        WpPageId later = pages[i];
        pages[i] = pages[path->len - 1 - i];
        pages[path->len - 1 - i] = later;
    }
    return path;
}

static int by_start(const void *left, const void *right) {
    const Visit *a = *(const Visit *const *)left;
    const Visit *b = *(const Visit *const *)right;
    return (a->start > b->start) - (a->start < b->start);
}

static void split(WpHeldOut *held_out, History *history, double used_share) {
    g_autoptr(GPtrArray) clicked = g_ptr_array_new();
    for (guint i = 0; i < history->visits->len; i++)
        if (g_array_index(history->visits, Visit, i).has_click)
            g_ptr_array_add(clicked, &g_array_index(history->visits, Visit, i));
    g_ptr_array_sort(clicked, by_start);
    guint earlier = (guint)(clicked->len * WP_LEARNING_SHARE);
    held_out->learned_visits = (guint)lround(earlier * used_share);
    for (guint i = 0; i < held_out->learned_visits; i++)
        ((Visit *)clicked->pdata[i])->is_learned = TRUE;
    for (guint i = earlier; i < clicked->len; i++) {
        GArray *path = path_of(history, clicked->pdata[i]);
        if (path->len > 1) /* it may have ended back at its start */
            g_ptr_array_add(held_out->paths, path);
        else
            g_array_unref(path);
    }
}

/* A store with one site is taken to be about the same one, whatever it is called there. */
static WpPage *counterpart(const WpMap *map, const WpMap *crawled, const WpPage *page) {
    const WpSite *site = wp_map_find_site(map, wp_map_site(crawled, page->facts.site)->origin);
    site = site || !wp_map_only_site(crawled) ? site : wp_map_only_site(map);
    return site ? g_hash_table_lookup(site->pages, page->facts.path) : NULL;
}

static void lend_written_links(WpMap *map, const WpMap *crawled) {
    for (WpPageId id = 1; id < crawled->pages->len; id++) {
        const WpPage *read = wp_map_page(crawled, id);
        WpPage *page = read ? counterpart(map, crawled, read) : NULL;
        if (!page || page->facts.written_count)
            continue;
        page->facts.written = g_renew(WpWrittenLink, page->facts.written, read->facts.written_count);
        for (guint i = 0; i < read->facts.written_count; i++) {
            const WpPage *target = wp_map_destination(crawled, read->facts.written[i].to);
            const WpPage *to = target ? counterpart(map, crawled, target) : NULL;
            if (to)
                page->facts.written[page->facts.written_count++] =
                    (WpWrittenLink){to->facts.id, read->facts.written[i].in_main};
        }
        wp_map_mark_written(map, page);
    }
    wp_survey_apply(wp_survey_make(map), map);
}

static WpStudiedPage renumber_kin(const WpMap *map, const WpMap *crawled, const WpStudiedPage *studied) {
    WpStudiedPage renumbered = *studied;
    renumbered.kin_count = 0;
    for (guint i = 0; i < studied->kin_count; i++) {
        const WpPage *read = wp_map_page(crawled, studied->kin[i]);
        const WpPage *page = read ? counterpart(map, crawled, read) : NULL;
        if (!page)
            continue;
        renumbered.kin[renumbered.kin_count] = page->facts.id;
        renumbered.bonds[renumbered.kin_count++] = studied->bonds[i];
    }
    return renumbered;
}

static void lend_related_pages(WpMap *map, const WpMap *crawled) {
    g_autofree const WpStudiedPage **lent = g_new0(const WpStudiedPage *, map->pages->len + 1);
    for (WpPageId id = 1; id < crawled->pages->len; id++) {
        const WpPage *read = wp_map_page(crawled, id);
        const WpPage *page = read ? counterpart(map, crawled, read) : NULL;
        if (page)
            lent[page->facts.id] = wp_studied_page(crawled, read, &WP_AUDIENCE_OWNER);
    }
    for (WpPageId id = 1; id < map->pages->len; id++) {
        WpSite *site = lent[id] ? wp_map_site(map, wp_map_page(map, id)->facts.site) : NULL;
        if (!site)
            continue;
        WpStudy **study = &site->studies[WP_VISIBILITY_PUBLIC];
        if (!*study) {
            *study = wp_study_new(g_hash_table_size(site->pages));
            (*study)->count = 0;
        }
        (*study)->ids[(*study)->count] = id;
        (*study)->pages[(*study)->count++] = renumber_kin(map, crawled, lent[id]);
    }
}

gboolean wp_hold_out(WpHeldOut *held_out, WpStore *store, WpFollowPlan plan, double used_share,
                     const WpMap *crawled, GError **error) {
    g_autoptr(GArray) views = g_array_new(FALSE, FALSE, sizeof(View));
    g_autoptr(GArray) visits = g_array_new(FALSE, TRUE, sizeof(Visit));
    History history = {views, visits};
    held_out->paths = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    plan.view_data = &history;
    plan.on_view = hear;
    WpFollower *listener = wp_follower_load(store, &plan, error);
    if (!listener)
        return FALSE;
    wp_follower_free(listener);
    split(held_out, &history, used_share);

    plan.on_view = NULL;
    plan.learns_from = is_learned;
    held_out->follower = wp_follower_load(store, &plan, error);
    if (held_out->follower && crawled) {
        WpMap *map = (WpMap *)wp_follower_map(held_out->follower); /* it is ours alone, and is never saved */
        lend_written_links(map, crawled);
        lend_related_pages(map, crawled);
    }
    return held_out->follower != NULL;
}

void wp_held_out_clear(WpHeldOut *held_out) {
    g_clear_pointer(&held_out->follower, wp_follower_free);
    g_clear_pointer(&held_out->paths, g_ptr_array_unref);
}
