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

void wp_suggest(WpLeaders *list, const WpMap *map, const WpRankSettings *settings, const WpAudience *audience,
                const WpReader *reader) {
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
                       .settings = settings,
                       .audience = *audience,
                       .length = MIN(reader->length, WP_TRAIL_LENGTH),
                       .has_whole_trail = reader->length < WP_TRAIL_LENGTH,
                       .turn = settings->rotates ? reader->turn : 0};
    asking.audience.sees_excluded = FALSE;
    for (guint i = 0; i < asking.length; i++) {
        const WpPage *page = wp_map_resolve(map, reader->trail[reader->length - 1 - i]);
        asking.trail[i] =
            (i == 0 ? wp_may_list_from(page, audience) : wp_may_show(page, &asking.audience)) ? page : NULL;
    }
    wp_leaders_begin(list, WP_LIST_LENGTH);
    if (!asking.trail[0])
        return;
    asking.audience.scope = latest_scope(&asking, asking.trail[0]->facts.site);
    g_autoptr(GPtrArray) blocks = asking.blocks = wp_find_blocks(&asking);
    methods[settings->method](&asking, list);
    wp_place_pins(&asking, list);
}
