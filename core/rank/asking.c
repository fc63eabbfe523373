#include "core/rank/asking.h"

#include <math.h>

#include "core/rank/overruling.h"
#include "core/rank/tally.h"

/* Of the rules' bonuses, the share that is evidence of where a reader goes next. */
#define TRANSITIVITY_SHARE 0.6
#define SYMMETRY_SHARE 0.5

gboolean wp_asking_may_offer(const WpAsking *asking, const WpPage *page, guint left_out) {
    for (guint i = 0; i < MIN(left_out, asking->length); i++)
        if (asking->trail[i] == page)
            return FALSE;
    if (asking->blocks && wp_is_blocked(asking, page))
        return FALSE;
    const WpAudience *shown = asking->audience.has_been_shown;
    return !(shown && wp_may_show(page, shown));
}

static inline const WpPage *written_target(const WpAsking *asking, const WpPage *page, guint index) {
    const WpPage *to = wp_map_destination(asking->map, page->facts.written[index].to);
    return to != page && wp_may_show(to, &asking->audience) ? to : NULL;
}

static float appeal(const WpPage *to, gboolean in_main) {
    return (to->is_everywhere ? 0.1F : in_main ? 1 : 0.5F) * sqrtf((float)to->popularity + 1);
}

static void find_likely(const WpAsking *asking, const WpPage *page, gboolean takes_early, WpLeaders *likely) {
    float appeals = 0;
    float strongest_appeal = 0;
    for (guint i = 0; i < page->facts.written_count; i++) {
        const WpPage *to = written_target(asking, page, i);
        float its_appeal = to ? appeal(to, page->facts.written[i].in_main) : 0;
        appeals += its_appeal;
        strongest_appeal = MAX(strongest_appeal, its_appeal);
    }
    float prior_clicks = (float)asking->weights[WP_WEIGHT_WRITTEN_PRIOR];
    float per_appeal = appeals > 0 ? prior_clicks / appeals : 0;

    const WpLinks *links = &page->links;
    const WpRankSettings settings =
        wp_rank_settings_on(asking->settings, asking->map, &asking->audience, page);
    const double *bonuses = settings.bonuses.of;
    float per_click = (float)(bonuses[WP_RULE_FREQUENCY] / links->scale);
    float per_jump = (float)(bonuses[WP_RULE_TRANSITIVITY] * TRANSITIVITY_SHARE / links->scale);
    float per_return = (float)(bonuses[WP_RULE_SYMMETRY] * SYMMETRY_SHARE / links->scale);
    float total = prior_clicks;
    for (guint i = 0; i < links->count; i++) {
        const WpLink *link = &links->items[i];
        gboolean counts = wp_link_counts(link, &settings);
        if (!(counts || (takes_early && wp_link_is_early(link, &settings))) ||
            !wp_may_show_id(asking->map, link->to, &asking->audience))
            continue;
        float weight = per_click * link->strength[WP_RULE_FREQUENCY] +
                       per_jump * link->strength[WP_RULE_TRANSITIVITY] +
                       (counts ? per_return * link->strength[WP_RULE_SYMMETRY] : 0);
        total += weight;
        if (!wp_leaders_would_take(likely, weight + (float)link->written * per_appeal * strongest_appeal))
            continue;
        const WpPage *to = wp_map_page(asking->map, link->to);
        if (link->written)
            weight += per_appeal * appeal(to, link->in_main);
        gboolean is_one_click = link->written || link->votes[WP_RULE_FREQUENCY];
        if (weight > 0)
            wp_leaders_offer(likely,
                             (WpRanked){to, weight, NULL, is_one_click ? WP_GROUP_NEXT : WP_GROUP_SHORTCUT});
    }

    /* On a busy page, no link without votes can get in. */
    for (guint i = 0;
         i < page->facts.written_count && wp_leaders_would_take(likely, per_appeal * strongest_appeal); i++) {
        const WpPage *to = written_target(asking, page, i);
        float weight = to ? per_appeal * appeal(to, page->facts.written[i].in_main) : 0;
        if (to && wp_leaders_would_take(likely, weight) && !wp_leaders_have(likely, to))
            wp_leaders_offer(likely, (WpRanked){.page = to, .score = weight});
    }
    for (guint i = 0; i < likely->count; i++)
        likely->items[i].score /= total;
}

void wp_likely_next(const WpAsking *asking, const WpPage *page, WpLeaders *likely) {
    find_likely(asking, page, FALSE, likely);
}

gboolean wp_has_early_votes(const WpAsking *asking) {
    const WpLinks *links = &asking->trail[0]->links;
    for (guint i = 0; i < links->count; i++)
        if (wp_link_is_early(&links->items[i], asking->settings) &&
            wp_may_show_id(asking->map, links->items[i].to, &asking->audience))
            return TRUE;
    return FALSE;
}

void wp_likely_next_early(const WpAsking *asking, WpLeaders *likely) {
    find_likely(asking, asking->trail[0], TRUE, likely);
}

gboolean wp_explain_link(const WpAsking *asking, const WpPage *to, gboolean is_written, WpRanked *entry) {
    const WpLink *link = wp_links_find(&asking->trail[0]->links, to->facts.id);
    if (link && !link->written && !wp_link_counts(link, asking->settings))
        link = NULL;
    entry->page = to;
    entry->group = WP_GROUP_NEXT;
    if (link && link->votes[WP_RULE_FREQUENCY]) {
        entry->reason = "Readers go there next";
    } else if (is_written || (link && link->written)) {
        entry->reason = "Linked from this page";
    } else if (link) {
        gboolean leads_on = link->votes[WP_RULE_TRANSITIVITY] >= link->votes[WP_RULE_SYMMETRY];
        entry->reason = leads_on ? "Readers get there in two clicks" : "Readers come from there";
        entry->group = WP_GROUP_SHORTCUT;
    }
    return link || is_written;
}

void wp_append_cocited(const WpAsking *asking, WpLeaders *list) {
    if (list->count == list->room)
        return;
    WpTally tally;
    wp_tally_begin(&tally);
    for (int i = 0; i < WP_REMEMBERED_CITERS; i++) {
        const WpPage *citer = wp_asking_page(asking, asking->trail[0]->cited_by[i]);
        for (guint link = 0; citer && link < citer->facts.written_count; link++) {
            const WpPage *to =
                citer->facts.written[link].in_main ? written_target(asking, citer, link) : NULL;
            if (to && !to->is_everywhere) /* a short list says more about its members than a long one */
                wp_tally_of(&tally, to)->sums[0] += 1 / (float)citer->facts.written_count;
        }
    }
    WpLeaders related;
    wp_leaders_begin(&related, 2 * WP_LIST_LENGTH);
    for (const WpTallied *item = tally.items; item < tally.items + tally.count; item++)
        if (wp_asking_may_offer(asking, item->page, WP_TRAIL_LENGTH))
            wp_leaders_offer(&related, (WpRanked){item->page, item->sums[0], "Listed together with this page",
                                                  WP_GROUP_RELATED});
    for (guint i = 0; i < related.count; i++) {
        related.items[i].score = 0;
        wp_leaders_append(list, related.items[i]);
    }
}
