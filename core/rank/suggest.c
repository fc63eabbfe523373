#include "core/rank/suggest.h"

#include "core/rank/overruling.h"

const char *wp_group_name(WpGroup group) {
    static const char *const names[] = {"next", "shortcut", "related", "pinned"};
    return names[group];
}

/* On a page that all versions share, a reader stays with the one that they came from. */
static WpScope latest_scope(const WpAsking *asking, WpSiteId site) {
    for (guint i = 0; i < asking->length; i++) {
        const WpPage *page = asking->trail[i];
        if (page && page->scope_length && page->facts.site == site)
            return wp_page_scope(page);
    }
    return (WpScope){0};
}

WpRankSettings wp_rank_settings_for(const WpRankSettings *settings, const WpMapSite *site) {
    WpRankSettings tuned = *settings;
    if (site) {
        tuned.bonuses.of[WP_RULE_TRANSITIVITY] *= site->fit.weights.of[WP_WEIGHT_TRANSITIVITY];
        tuned.bonuses.of[WP_RULE_SYMMETRY] *= site->fit.weights.of[WP_WEIGHT_SYMMETRY];
    }
    return tuned;
}

guint64 wp_shared_turn(const WpPage *page, const WpRankSettings *settings) {
    guint64 clicks = 0;
    for (guint i = 0; i < page->links.count; i++)
        if (wp_link_counts(&page->links.items[i], settings))
            clicks += page->links.items[i].votes[WP_RULE_FREQUENCY];
    return clicks;
}

/* It takes a click between two pages that the reader may see, so a page's HTML never depends on groups. */
static void join_groups(WpAsking *asking, const WpGroups *groups) {
    if (!groups || groups->clearance > asking->audience.clearance)
        return;
    asking->membership = wp_membership_begin(groups);
    const WpPage *entry = asking->has_whole_trail ? asking->trail[asking->length - 1] : NULL;
    if (entry)
        wp_membership_follow(&asking->membership, groups, 0, entry->facts.id);
    for (guint back = 1; back < asking->length; back++) {
        const WpPage *from = asking->trail[back];
        const WpPage *to = asking->trail[back - 1];
        if (from && to) {
            wp_membership_follow(&asking->membership, groups, from->facts.id, to->facts.id);
            asking->groups = groups;
        }
    }
}

void wp_suggest(WpLeaders *list, const WpMap *map, const WpRankSettings *settings, const WpAudience *audience,
                const WpRankTrail *reader) {
    static void (*const methods[WP_RANK_METHOD_COUNT])(const WpAsking *, WpLeaders *) = {
        [WP_RANK_BLEND] = wp_rank_blend,
        [WP_RANK_RULES] = wp_rank_by_rules,
        [WP_RANK_FREQUENCY] = wp_rank_by_rules,
        [WP_RANK_COOCCURRENCE] = wp_rank_by_cooccurrence,
        [WP_RANK_PERSONAL] = wp_rank_by_cooccurrence,
        [WP_RANK_NEIGHBOURS] = wp_rank_by_neighbours,
        [WP_RANK_SPREAD] = wp_rank_by_spreading,
        [WP_RANK_POPULAR] = wp_rank_by_popularity,
    };
    WpAsking asking = {.map = map,
                       .audience = *audience,
                       .length = MIN(reader->length, WP_TRAIL_LENGTH),
                       .has_whole_trail = reader->length < WP_TRAIL_LENGTH,
                       .turn = settings->rotates ? reader->turn : 0};
    asking.audience.sees_excluded = FALSE;
    for (guint i = 0; i < asking.length; i++) {
        const WpPage *page = wp_map_resolve(map, reader->trail[reader->length - 1 - i]);
        gboolean is_shown = i == 0 ? wp_may_list_from(page, audience) : wp_may_show(page, &asking.audience);
        asking.trail[i] = is_shown && !wp_is_other_site(audience, page->facts.site) ? page : NULL;
    }
    wp_leaders_begin(list, WP_LIST_LENGTH);
    if (!asking.trail[0])
        return;
    const WpMapSite *site = wp_map_site(map, asking.trail[0]->facts.site);
    const WpRankSettings tuned = wp_rank_settings_for(settings, site);
    asking.settings = &tuned;
    asking.weights = site->fit.weights.of;
    asking.audience.scope = latest_scope(&asking, site->id);
    join_groups(&asking, site->fit.groups);
    G_GNUC_UNUSED g_autoptr(GPtrArray) blocks = asking.blocks = wp_find_blocks(&asking);
    methods[settings->method](&asking, list);
    wp_place_pins(&asking, list);
}
