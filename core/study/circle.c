#include "core/study/circle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PAGES_A_CALL 1000
#define MENU_LINK_WEIGHT 0.1F

static int by_path(const void *left, const void *right) {
    return strcmp(((const WpCirclePage *)left)->scope.path, ((const WpCirclePage *)right)->scope.path);
}

guint64 wp_circle_imprint(const WpMapSite *site, WpVisibility clearance) {
    return site->public_pages + site->member_pages > WP_CIRCLE_MOST_PAGES
               ? 0
               : wp_map_site_fingerprint(site, clearance);
}

WpCircle *wp_circle_new(const WpMap *map, WpSiteId site_id, WpVisibility clearance) {
    const WpMapSite *site = wp_map_site(map, site_id);
    WpCircle *circle = g_new0(WpCircle, 1);
    circle->audience = (WpAudience){.clearance = clearance, .site = site_id};
    circle->imprint = wp_circle_imprint(site, clearance);
    circle->arrivals = wp_map_site_arrivals(site, clearance);
    circle->pages = g_new0(WpCirclePage, g_hash_table_size(site->pages) + 1);
    circle->paths = g_string_chunk_new(4096);
    GHashTableIter pages;
    void *item;
    for (g_hash_table_iter_init(&pages, site->pages); g_hash_table_iter_next(&pages, NULL, &item);) {
        const WpPage *page = item;
        if (!wp_may_show(page, &circle->audience))
            continue;
        WpCirclePage *copy = &circle->pages[circle->count++];
        copy->id = page->facts.id;
        copy->scope = (WpScope){g_string_chunk_insert(circle->paths, page->facts.path), page->scope_length};
        copy->words = page->facts.words;
        copy->is_home = g_str_equal(page->facts.path, site->home);
        copy->is_everywhere = page->is_everywhere;
        memcpy(copy->language, page->facts.language, sizeof copy->language);
    }
    qsort(circle->pages, circle->count, sizeof *circle->pages, by_path);
    circle->numbers = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < circle->count; i++)
        g_hash_table_insert(circle->numbers, GUINT_TO_POINTER(circle->pages[i].id), GUINT_TO_POINTER(i + 1));
    circle->links = wp_sparse_new(circle->count);
    circle->written = wp_sparse_new(circle->count);
    return circle;
}

void wp_circle_free(WpCircle *circle) {
    wp_sparse_free(circle->links);
    wp_sparse_free(circle->written);
    g_hash_table_unref(circle->numbers);
    g_string_chunk_free(circle->paths);
    g_free(circle->pages);
    g_free(circle);
}

int wp_circle_find(const WpCircle *circle, WpPageId id) {
    return GPOINTER_TO_INT(g_hash_table_lookup(circle->numbers, GUINT_TO_POINTER(id))) - 1;
}

/* One page's links. Several addresses may lead to one page, so they are summed here first. */
typedef struct {
    float *weights;  /* by page number */
    GArray *targets; /* the numbers that have a weight */
} Outgoing;

static float *weight_of(Outgoing *outgoing, int target) {
    if (outgoing->weights[target] == 0)
        g_array_append_val(outgoing->targets, target);
    return &outgoing->weights[target];
}

static void take_written(WpCircle *circle, const WpMap *map, const WpPage *page, Outgoing *outgoing) {
    for (guint i = 0; i < page->facts.written_count; i++) {
        WpWrittenLink link = page->facts.written[i];
        const WpPage *to = wp_map_destination(map, link.to);
        int target = to && to != page ? wp_circle_find(circle, to->facts.id) : -1;
        if (target < 0)
            continue;
        float *weight = weight_of(outgoing, target);
        if (link.in_main && *weight < 1)
            wp_sparse_add(circle->written, (guint32)target, 1);
        *weight = link.in_main ? 1 : MAX(*weight, MENU_LINK_WEIGHT);
    }
}

/* One click weighs as much as a written link, and a thousand ten times as much. */
static void take_learned(const WpCircle *circle, const WpLinks *links, const WpRankSettings *settings,
                         Outgoing *outgoing) {
    for (guint i = 0; i < links->count; i++) {
        const WpLink *link = &links->items[i];
        /* The owner's ranks reach no reader, so votes for a written link need not wait there. */
        gboolean is_taken = wp_link_counts(link, settings) ||
                            (link->written && circle->audience.clearance == WP_VISIBILITY_UNLISTED);
        int target = is_taken ? wp_circle_find(circle, link->to) : -1;
        float weight = log2f(1 + (float)wp_link_weight(links, link, &settings->bonuses));
        if (target >= 0 && weight > 0)
            *weight_of(outgoing, target) += weight;
    }
}

gboolean wp_circle_take_links(WpCircle *circle, const WpMap *map, const WpRankSettings *settings) {
    g_autofree float *weights = g_new0(float, circle->count + 1);
    g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(int));
    Outgoing outgoing = {weights, targets};
    for (guint taken = 0; taken < PAGES_A_CALL && circle->links->rows < circle->count; taken++) {
        const WpPage *page = wp_map_page(map, circle->pages[circle->links->rows].id);
        if (wp_may_show(page, &circle->audience)) {
            take_written(circle, map, page, &outgoing);
            take_learned(circle, &page->links, settings, &outgoing);
        }
        for (guint i = 0; i < targets->len; i++) {
            int target = g_array_index(targets, int, i);
            wp_sparse_add(circle->links, (guint32)target, weights[target]);
            weights[target] = 0;
        }
        g_array_set_size(targets, 0);
        wp_sparse_end_row(circle->links);
        wp_sparse_end_row(circle->written);
    }
    return circle->links->rows < circle->count;
}
