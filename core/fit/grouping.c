#include "core/fit/grouping.h"

#include <math.h>

#include "core/fit/coalitions.h"
#include "core/fit/mixture.h"
#include "core/fit/paths.h"
#include "core/fit/stage.h"

#define MOST_LEARNED_CLICKS 300000
#define LEAST_MARKING_LIFT 1.2

WpGroups *wp_find_groups(const GPtrArray *earlier, const GPtrArray *later, guint32 seed, const WpWatch *watch,
                         WpForesight *foresight) {
    WpStage stage = {.whole = watch};
    g_autoptr(GPtrArray) sample = wp_paths_sample(earlier, MOST_LEARNED_CLICKS);
    g_autoptr(WpCorpus) corpus = wp_corpus_new(sample);
    g_autofree WpMembership *memberships = g_new0(WpMembership, corpus->visit_count + 1);
    guint count = wp_form_coalitions(corpus, seed, wp_stage_until(&stage, 25), memberships);
    WpGroups *groups = wp_refine_groups(corpus, memberships, count, wp_stage_until(&stage, 75));
    wp_groups_settle(groups);
    *foresight = wp_foresee(corpus, groups, later, wp_stage_until(&stage, 100));
    return groups;
}

gboolean wp_groups_serve_worse(const WpScores *gain) {
    return gain->clicks_saved.value < -gain->clicks_saved.margin || gain->next.value < -gain->next.margin;
}

static int most_telling_first(const void *left, const void *right) {
    const WpGroupMark *a = left;
    const WpGroupMark *b = right;
    double lead = a->arrivals * log(a->lift) - b->arrivals * log(b->lift);
    return lead != 0 ? (lead < 0) - (lead > 0) : (a->page > b->page) - (a->page < b->page);
}

typedef struct {
    double own, all;
} Arrivals;

GArray *wp_group_marks(const WpGroups *groups, guint group, double least_arrivals) {
    g_autoptr(GHashTable) by_page = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Arrivals total = {0};
    for (guint i = 0; i < groups->links->len; i++) {
        const WpGroupLink *link = &g_array_index(groups->links, WpGroupLink, i);
        Arrivals *page = g_hash_table_lookup(by_page, GUINT_TO_POINTER(link->to));
        if (!page)
            g_hash_table_insert(by_page, GUINT_TO_POINTER(link->to), page = g_new0(Arrivals, 1));
        page->own += link->clicks[group];
        page->all += wp_group_link_clicks(link);
        total.own += link->clicks[group];
        total.all += wp_group_link_clicks(link);
    }
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(WpGroupMark));
    GHashTableIter pages;
    void *id;
    void *counted;
    for (g_hash_table_iter_init(&pages, by_page); g_hash_table_iter_next(&pages, &id, &counted);) {
        const Arrivals *page = counted;
        WpGroupMark mark = {GPOINTER_TO_UINT(id), page->own, page->own / total.own / (page->all / total.all)};
        /* A large group cannot differ much from everyone, of whom it is most. */
        if (mark.arrivals >= least_arrivals &&
            page->own / total.own > LEAST_MARKING_LIFT * (page->all - page->own) / (total.all - total.own))
            g_array_append_val(marks, mark);
    }
    g_array_sort(marks, most_telling_first);
    return marks;
}

static int most_clicked_first(const void *left, const void *right, void *group) {
    float a = (*(const WpGroupLink *const *)left)->clicks[GPOINTER_TO_UINT(group)];
    float b = (*(const WpGroupLink *const *)right)->clicks[GPOINTER_TO_UINT(group)];
    return (a < b) - (a > b);
}

GPtrArray *wp_group_links(const WpGroups *groups, guint group) {
    GPtrArray *links = g_ptr_array_new();
    for (guint i = 0; i < groups->links->len; i++) {
        WpGroupLink *link = &g_array_index(groups->links, WpGroupLink, i);
        if (link->from && link->clicks[group] >= 1)
            g_ptr_array_add(links, link);
    }
    g_ptr_array_sort_with_data(links, most_clicked_first, GUINT_TO_POINTER(group));
    return links;
}
