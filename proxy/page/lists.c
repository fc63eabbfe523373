#include "proxy/page/lists.h"

#include "proxy/rate.h"

#define SLOTS 4096
#define FRESH_LISTS_A_SECOND 100
#define LONGEST_REUSE_MS 5000

typedef struct {
    WpPageId page;
    WpVisibility clearance;
    gint64 map_version, controls_version, ranked_at;
    guint count;
    struct {
        WpPageId page;
        WpGroup group;
        const char *reason;
    } items[WP_LIST_LENGTH];
} Slot;

struct WpLists {
    WpRate fresh;
    Slot slots[SLOTS];
};

WpLists *wp_lists_new(void) {
    return g_new0(WpLists, 1);
}

void wp_lists_free(WpLists *lists) {
    g_free(lists);
}

static gboolean reuse(const Slot *slot, WpLeaders *list, const WpMap *map, const WpAudience *audience) {
    wp_leaders_begin(list, WP_LIST_LENGTH);
    for (guint i = 0; i < slot->count; i++) {
        const WpPage *page = wp_map_page(map, slot->items[i].page);
        if (!wp_may_show(page, audience))
            return FALSE;
        list->items[list->count++] = (WpRanked){page, 0, slot->items[i].reason, slot->items[i].group};
    }
    return TRUE;
}

void wp_lists_get(WpLists *lists, WpLeaders *list, const WpMap *map, const WpRankSettings *settings,
                  const WpAudience *audience, const WpPage *page, gint64 now) {
    Slot *slot = &lists->slots[page->facts.id % SLOTS];
    gboolean is_held = slot->page == page->facts.id && slot->clearance == audience->clearance &&
                       slot->controls_version == map->controls_version && wp_may_list_from(page, audience);
    gboolean will_do =
        is_held && (slot->map_version == map->version ||
                    (now - slot->ranked_at < LONGEST_REUSE_MS &&
                     !wp_rate_take(&lists->fresh, now * 1000, G_USEC_PER_SEC / FRESH_LISTS_A_SECOND,
                                   FRESH_LISTS_A_SECOND)));
    if (will_do && reuse(slot, list, map, audience))
        return;
    /* The rotating place moves on with each click that leaves the page. */
    wp_suggest(list, map, settings, audience, &(WpReader){&page->facts.id, 1, page->links.clicks});
    *slot = (Slot){.page = page->facts.id,
                   .clearance = audience->clearance,
                   .map_version = map->version,
                   .controls_version = map->controls_version,
                   .ranked_at = now,
                   .count = list->count};
    for (guint i = 0; i < list->count; i++) {
        slot->items[i].page = list->items[i].page->facts.id;
        slot->items[i].group = list->items[i].group;
        slot->items[i].reason = list->items[i].reason;
    }
}
