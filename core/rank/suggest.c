#include "core/rank/suggest.h"

typedef struct {
    const WpMap *map;
    const WpAudience *audience;
    const WpPageId *left_out;
    guint left_out_count;
} Filter;

static gboolean may_offer(const Filter *filter, const WpPage *page) {
    for (guint i = 0; i < filter->left_out_count; i++)
        if (wp_map_resolve(filter->map, filter->left_out[i]) == page)
            return FALSE;
    const WpAudience *shown = filter->audience->has_been_shown;
    return wp_may_show(page, filter->audience) && !(shown && wp_may_show(page, shown));
}

static const char *strongest_reason(const WpLink *link, const WpBonuses *bonuses) {
    static const char *const reasons[WP_RULE_COUNT] = {
        [WP_RULE_FREQUENCY] = "Readers go there next",
        [WP_RULE_TRANSITIVITY] = "Readers get there in two clicks",
        [WP_RULE_SYMMETRY] = "Readers come from there",
    };
    WpRule strongest = WP_RULE_FREQUENCY;
    for (WpRule rule = 0; rule < WP_RULE_COUNT; rule++)
        if (bonuses->of[rule] * link->strength[rule] > bonuses->of[strongest] * link->strength[strongest])
            strongest = rule;
    return reasons[strongest];
}

static void offer_learned(WpLeaders *leaders, const Filter *filter, const WpLinks *links,
                          const WpRankSettings *settings, WpLeaders *furniture) {
    static const WpBonuses clicks_alone = {{[WP_RULE_FREQUENCY] = 1}};
    const WpBonuses *bonuses = settings->method == WP_RANK_FREQUENCY ? &clicks_alone : &settings->bonuses;
    for (guint i = 0; i < links->count; i++) {
        const WpLink *link = &links->items[i];
        double weight = wp_link_weight(links, link, bonuses);
        if (weight <= 0 || !wp_leaders_would_take(leaders, weight) || !wp_link_counts(link, settings))
            continue;
        const WpPage *page = wp_map_page(filter->map, link->to);
        if (may_offer(filter, page))
            wp_leaders_offer(link->written && page->is_everywhere ? furniture : leaders,
                             (WpRanked){page, weight, strongest_reason(link, bonuses)});
    }
}

static void fill_with_written(WpLeaders *leaders, const Filter *filter, const WpPageFacts *facts,
                              gboolean in_main, gboolean is_everywhere) {
    for (guint i = 0; i < facts->written_count && leaders->count < WP_LIST_LENGTH; i++) {
        if (facts->written[i].in_main != in_main)
            continue;
        const WpPage *page = wp_map_destination(filter->map, facts->written[i].to);
        if (may_offer(filter, page) && page->is_everywhere == is_everywhere &&
            !wp_leaders_have(leaders, page))
            wp_leaders_offer(leaders, (WpRanked){page, 0, "Linked from this page"});
    }
}

/* On a page that all versions share, a reader stays with the one that they came from. */
static WpScope latest_scope(const WpMap *map, const WpPageId *trail, guint length, WpSiteId site) {
    while (length-- > 0) {
        const WpPage *page = wp_map_resolve(map, trail[length]);
        if (page && page->scope_length && page->facts.site == site)
            return wp_page_scope(page);
    }
    return (WpScope){0};
}

WpLeaders wp_suggest(const WpMap *map, const WpRankSettings *settings, const WpAudience *audience,
                     const WpPageId *trail, guint length) {
    WpLeaders leaders = {.count = 0};
    const WpPage *current = length ? wp_map_resolve(map, trail[length - 1]) : NULL;
    if (!current || !wp_may_show(current, audience))
        return leaders;
    gboolean is_blend = settings->method == WP_RANK_BLEND;
    guint left_out = is_blend ? MIN(length, WP_TRAIL_LENGTH) : 1;
    WpAudience in_scope = *audience;
    in_scope.scope = latest_scope(map, trail, length, current->facts.site);
    Filter filter = {map, &in_scope, trail + length - left_out, left_out};
    WpLeaders furniture = {.count = 0};
    offer_learned(&leaders, &filter, &current->links, settings, is_blend ? &furniture : &leaders);
    if (!is_blend)
        return leaders;
    fill_with_written(&leaders, &filter, &current->facts, TRUE, FALSE);
    fill_with_written(&leaders, &filter, &current->facts, FALSE, FALSE);
    /* Links that stand on every page get the places that nothing particular to this one wants. */
    for (guint i = 0; i < furniture.count; i++)
        wp_leaders_offer(&leaders, (WpRanked){furniture.items[i].page, 0, furniture.items[i].reason});
    fill_with_written(&leaders, &filter, &current->facts, TRUE, TRUE);
    if (leaders.count == 0)
        fill_with_written(&leaders, &filter, &current->facts, FALSE, TRUE);
    return leaders;
}
