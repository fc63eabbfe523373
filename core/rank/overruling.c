#include "core/rank/overruling.h"

static const WpMapSite *current_site(const WpAsking *asking) {
    return wp_map_site(asking->map, asking->trail[0]->facts.site);
}

static int exactness(const WpControl *rule) {
    return !rule->pages.glob + !rule->to.glob;
}

GPtrArray *wp_find_blocks(const WpAsking *asking) {
    if (!(asking->trail[0]->marks & WP_MARK_HAS_BLOCKS))
        return NULL;
    GArray *rules = current_site(asking)->controls->rules[WP_CONTROL_BLOCK];
    GPtrArray *blocks = g_ptr_array_new();
    for (guint i = 0; i < rules->len; i++)
        if (wp_selector_matches(&g_array_index(rules, WpControl, i).pages, asking->trail[0]->facts.path))
            g_ptr_array_add(blocks, &g_array_index(rules, WpControl, i));
    return blocks;
}

static gboolean has_block(const WpAsking *asking, const WpPage *page, int least_exactness) {
    for (guint i = 0; asking->blocks && i < asking->blocks->len; i++) {
        const WpControl *block = asking->blocks->pdata[i];
        if (exactness(block) >= least_exactness && wp_selector_matches(&block->to, page->facts.path))
            return TRUE;
    }
    return FALSE;
}

gboolean wp_is_blocked(const WpAsking *asking, const WpPage *page) {
    return page->facts.site == asking->trail[0]->facts.site &&
           (page->marks & WP_MARK_BLOCKED_EVERYWHERE ||
            (page->marks & WP_MARK_BLOCKED_SOMEWHERE && has_block(asking, page, 0)));
}

/* The owner may pin across scopes, but never a page that this audience may not see. */
static const WpPage *pinned_page(const WpAsking *asking, const WpControl *pin) {
    const WpPage *named = g_hash_table_lookup(current_site(asking)->pages, pin->to.text);
    const WpPage *page = named ? wp_map_resolve(asking->map, named->facts.id) : NULL;
    WpAudience audience = asking->audience;
    audience.scope = (WpScope){0};
    if (page == asking->trail[0] || !wp_may_show(page, &audience) ||
        (audience.has_been_shown && wp_may_show(page, audience.has_been_shown)))
        return NULL;
    return has_block(asking, page, exactness(pin)) ? NULL : page;
}

static void append_pins(const WpAsking *asking, gboolean by_pattern, double score, WpLeaders *list) {
    const GArray *pins = current_site(asking)->controls->rules[WP_CONTROL_PIN];
    for (guint i = 0; i < pins->len && list->count < list->room; i++) {
        const WpControl *pin = &g_array_index(pins, WpControl, i);
        if ((pin->pages.glob != NULL) != by_pattern ||
            !wp_selector_matches(&pin->pages, asking->trail[0]->facts.path))
            continue;
        const WpPage *page = pinned_page(asking, pin);
        if (page)
            wp_leaders_append(list, (WpRanked){page, score, "Chosen by the site's owner", WP_GROUP_PINNED});
    }
}

void wp_place_pins(const WpAsking *asking, WpLeaders *list) {
    if (!(asking->trail[0]->marks & WP_MARK_HAS_PINS))
        return;
    double score = 1;
    WpRanked ranked[WP_LIST_LENGTH];
    guint count = MIN(list->count, WP_LIST_LENGTH);
    for (guint i = 0; i < count; i++) {
        ranked[i] = list->items[i];
        score = MAX(score, ranked[i].score);
    }
    wp_leaders_begin(list, WP_LIST_LENGTH);
    append_pins(asking, FALSE, score, list);
    append_pins(asking, TRUE, score, list);
    for (guint i = 0; i < count; i++)
        wp_leaders_append(list, ranked[i]);
}
