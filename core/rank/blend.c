/* The default ranking: a few next pages, then the shortcuts that save a reader most clicks. docs/learning.md
 * has the formulas, and docs/evaluation.md how the usual weights were chosen. */
#include <math.h>

#include "core/rank/asking.h"
#include "core/rank/tally.h"
#include "core/study/meaning.h"

#define NEXT_PLACES 3
#define FIRST_STEPS 14
#define SECOND_STEPS 20
#define TRAIL_PAGES 5
#define TOGETHER_PRIOR 10.0

/* The study's say is halved by this many clicks that leave the page. */
#define COLD_CLICKS 10.0
#define KIN_DECAY 0.9F
#define BY_KIN 0.05
#define NEXT_BY_KIN 0.02
/* The study has weighed the written links already, so guesses from them keep this much until clicks come. */
#define COLD_GUESSES 0.01

enum {
    ONE_STEP,
    SHARED_STEP, /* the same, whatever the reader's group */
    TWO_STEPS,
    AHEAD_OF_PAGE,
    AHEAD_OF_TRAIL,
    TOGETHER,
    KINSHIP
};
enum {
    IS_WRITTEN = 1,
    IS_IN_MAIN = 2,
    IS_TWO_CLICKS_AWAY = 4,
    BOND_SHIFT = 3 /* above the marks lies the WpBond of a page with kinship */
};

/* The groups' maps are frozen, so they only shift chance among the links that the living map offers. */
static void lean_to_group(const WpAsking *asking, const WpPage *page, WpLeaders *likely) {
    if (!asking->groups)
        return;
    const WpLeaders shared = *likely;
    double before = 0;
    double after = 0;
    wp_leaders_begin(likely, shared.room);
    for (guint i = 0; i < shared.count; i++) {
        WpRanked entry = shared.items[i];
        before += entry.score;
        entry.score *=
            wp_membership_lift(&asking->membership, asking->groups, page->facts.id, entry.page->facts.id);
        after += entry.score;
        wp_leaders_offer(likely, entry);
    }
    for (guint i = 0; i < likely->count; i++)
        likely->items[i].score *= before / after;
}

static void tally_steps(const WpAsking *asking, WpTally *tally) {
    WpLeaders first;
    wp_leaders_begin(&first, WP_MOST_LEADERS);
    wp_likely_next(asking, asking->trail[0], &first);
    for (guint i = 0; asking->groups && i < first.count; i++)
        wp_tally_of(tally, first.items[i].page)->sums[SHARED_STEP] = (float)first.items[i].score;
    lean_to_group(asking, asking->trail[0], &first);
    for (guint i = 0; i < first.count; i++)
        wp_tally_of(tally, first.items[i].page)->sums[ONE_STEP] = (float)first.items[i].score;
    for (guint i = 0; i < MIN(first.count, FIRST_STEPS); i++) {
        WpLeaders second;
        wp_leaders_begin(&second, SECOND_STEPS);
        if (!first.items[i].page->is_everywhere) /* the home page leads everywhere, and so nowhere */
            wp_likely_next(asking, first.items[i].page, &second);
        lean_to_group(asking, first.items[i].page, &second);
        for (guint j = 0; j < second.count; j++) {
            WpTallied *item = wp_tally_of(tally, second.items[j].page);
            item->sums[TWO_STEPS] += (float)(first.items[i].score * second.items[j].score);
            if (first.items[i].group == WP_GROUP_NEXT && second.items[j].group == WP_GROUP_NEXT)
                item->marks |= IS_TWO_CLICKS_AWAY;
        }
    }
}

/* Returns the share of the page's forecast that its own visits leave open. */
static double tally_companions(const WpAsking *asking, guint back, double weight, WpTally *tally) {
    const WpLinks *links = &asking->trail[back]->links;
    const WpCompanions *row = &links->companions;
    double prior = asking->weights[WP_WEIGHT_AHEAD_PRIOR] * links->scale;
    double ahead = prior;
    for (guint i = 0; i < row->count; i++)
        ahead += wp_companion_page(asking, &row->items[i]) ? row->items[i].ahead : 0;
    gboolean is_entry = asking->has_whole_trail && back == asking->length - 1;
    double per_ahead = weight * (is_entry ? asking->weights[WP_WEIGHT_ENTRY_PAGE] : 1) / ahead;
    double per_together = weight / (row->presence + TOGETHER_PRIOR * links->scale);
    for (const WpCompanion *companion = row->items; companion < row->items + row->count; companion++) {
        const WpPage *page = wp_companion_page(asking, companion);
        if (!page)
            continue;
        float *sums = wp_tally_of(tally, page)->sums;
        sums[back == 0 ? AHEAD_OF_PAGE : AHEAD_OF_TRAIL] += (float)(companion->ahead * per_ahead);
        sums[TOGETHER] += (float)(companion->together * per_together);
    }
    return prior / ahead;
}

static double coldness(const WpAsking *asking) {
    const WpLinks *links = &asking->trail[0]->links;
    double clicks = 0;
    for (guint i = 0; i < links->count; i++) {
        const WpLink *link = &links->items[i];
        if (wp_link_counts(link, asking->settings) &&
            wp_may_show_id(asking->map, link->to, &asking->audience))
            clicks += link->strength[WP_RULE_FREQUENCY];
    }
    return COLD_CLICKS / (COLD_CLICKS + clicks / links->scale);
}

/* Returns the weight that is left to guesses from written links. */
static double tally_kin(const WpAsking *asking, WpTally *tally) {
    const WpStudiedPage *studied = wp_studied_page(asking->map, asking->trail[0], &asking->audience);
    if (!studied)
        return 1;
    float cold = (float)coldness(asking);
    float of_link = cold;
    float of_related = cold;
    for (guint i = 0; i < studied->kin_count; i++) {
        const WpPage *page = wp_asking_page(asking, studied->kin[i]);
        if (!page)
            continue;
        float *kinship = studied->bonds[i] == WP_BOND_LINKED ? &of_link : &of_related;
        WpTallied *item = wp_tally_of(tally, page);
        item->sums[KINSHIP] = *kinship;
        item->marks |= (guint32)studied->bonds[i] << BOND_SHIFT;
        *kinship *= KIN_DECAY;
    }
    return 1 - (1 - COLD_GUESSES) * cold;
}

static gboolean is_related(const WpTallied *item) {
    return item->marks >> BOND_SHIFT != WP_BOND_LINKED && !(item->marks & IS_IN_MAIN);
}

static gboolean is_clicked(const WpAsking *asking, const WpPage *page) {
    const WpLink *link = wp_links_find(&asking->trail[0]->links, page->facts.id);
    return link && link->votes[WP_RULE_FREQUENCY] && wp_link_counts(link, asking->settings);
}

static void explain_kinship(const WpTallied *item, WpRanked *entry) {
    static const char *const reasons[WP_BOND_COUNT] = {
        [WP_BOND_SIMILAR_TEXT] = "On a similar subject",
        [WP_BOND_LINKS_BACK] = "Links to this page",
        [WP_BOND_LISTED_TOGETHER] = "Listed together with this page",
        [WP_BOND_SAME_LINKS] = "Links to the same pages",
        [WP_BOND_TWO_STEPS] = "Two steps from here",
    };
    WpBond bond = item->marks >> BOND_SHIFT;
    entry->reason = reasons[bond];
    entry->group = bond == WP_BOND_TWO_STEPS ? WP_GROUP_SHORTCUT : WP_GROUP_RELATED;
}

static void mark_written(const WpAsking *asking, WpTally *tally) {
    const WpPageFacts *facts = &asking->trail[0]->facts;
    for (guint i = 0; i < facts->written_count; i++) {
        const WpPage *to = wp_map_destination(asking->map, facts->written[i].to);
        const guint16 *slot = to ? wp_tally_slot(tally, to) : NULL;
        if (slot && *slot)
            tally->items[*slot - 1].marks |= IS_WRITTEN | (facts->written[i].in_main ? IS_IN_MAIN : 0);
    }
}

static void explain(const WpAsking *asking, WpTally *tally, WpRanked *entry) {
    const WpTallied *item = wp_tally_of(tally, entry->page);
    /* That a menu has it too is not why it is here. */
    if (is_related(item) && item->marks & IS_WRITTEN && !is_clicked(asking, entry->page)) {
        explain_kinship(item, entry);
        return;
    }
    if (wp_explain_link(asking, entry->page, (item->marks & IS_WRITTEN) != 0, entry))
        return;
    const float *sums = item->sums;
    entry->group = WP_GROUP_SHORTCUT;
    if (sums[AHEAD_OF_PAGE] > 0)
        entry->reason = "Readers get there in a few clicks";
    else if (sums[AHEAD_OF_TRAIL] > 0)
        entry->reason = "Readers on your path get there";
    else if (is_related(item))
        explain_kinship(item, entry);
    else if (item->marks & IS_TWO_CLICKS_AWAY)
        entry->reason = "Two steps from here";
    else if (sums[TWO_STEPS] > 0)
        *entry = (WpRanked){entry->page, entry->score, "Near this page on readers' paths", WP_GROUP_RELATED};
    else
        *entry = (WpRanked){entry->page, entry->score, "Often read or saved together", WP_GROUP_RELATED};
}

/* Where a link that the page has, or that its readers click, waits for a place. */
typedef enum {
    POOL_NEXT,
    POOL_FURNITURE, /* it stands on every page, but is clicked or in the main content here */
    POOL_MENUS,
    LINK_POOLS,
} LinkPool;

typedef struct {
    WpLeaders links[LINK_POOLS];
    WpLeaders shortcuts;   /* these have WP_GROUP_SHORTCUT until they are explained, and the links do not */
    WpRanked best_trodden; /* the shortcut that this page's own readers have most reached */
} Pools;

static double kinship_as_link(const WpTallied *item) {
    return is_related(item) ? 0 : item->sums[KINSHIP];
}

static LinkPool pool_of(const WpAsking *asking, const WpTallied *item) {
    if (!(item->marks & IS_WRITTEN) || !item->page->is_everywhere || kinship_as_link(item) > 0)
        return POOL_NEXT;
    return item->marks & IS_IN_MAIN || is_clicked(asking, item->page) ? POOL_FURNITURE : POOL_MENUS;
}

static WpRanked as_next(const WpAsking *asking, const WpTallied *item) {
    const float *sums = item->sums;
    double ahead = sums[AHEAD_OF_PAGE] + sums[AHEAD_OF_TRAIL];
    return (WpRanked){.page = item->page,
                      .score = sums[ONE_STEP] + asking->weights[WP_WEIGHT_NEXT_BY_AHEAD] * ahead +
                               NEXT_BY_KIN * kinship_as_link(item)};
}

static WpRanked as_shortcut(const WpTallied *item, double score) {
    return (WpRanked){.page = item->page, .score = score, .group = WP_GROUP_SHORTCUT};
}

static void fill_pools(const WpAsking *asking, const WpTally *tally, double open_share, double by_guess,
                       Pools *pools) {
    const WpPage *current = asking->trail[0];
    double popularity = 1 + (double)wp_map_site_popularity(wp_map_site(asking->map, current->facts.site),
                                                           asking->audience.clearance);
    const double *by = asking->weights;
    double per_arrival = by[WP_WEIGHT_POPULARITY] * open_share / popularity;
    float most_ahead = 0;
    /* Where a page's written links are unknown, a likely next page may well be one that it lacks. */
    double by_one_step = by[current->facts.written_count ? WP_WEIGHT_ONE_STEP : WP_WEIGHT_ONE_STEP_UNREAD];
    for (const WpTallied *item = tally->items; item < tally->items + tally->count; item++) {
        const float *sums = item->sums;
        if (!wp_asking_may_offer(asking, item->page, WP_TRAIL_LENGTH))
            continue;
        double ahead = sums[AHEAD_OF_PAGE] + sums[AHEAD_OF_TRAIL];
        double as_related = is_related(item) ? sums[KINSHIP] : 0;
        if (item->marks & IS_WRITTEN && item->page->is_everywhere) {
            if (as_related > 0)
                wp_leaders_offer(&pools->shortcuts, as_shortcut(item, BY_KIN * as_related));
            wp_leaders_offer(&pools->links[pool_of(asking, item)], as_next(asking, item));
            continue;
        }
        if (sums[ONE_STEP] + kinship_as_link(item) > 0 &&
            (item->marks & IS_WRITTEN || is_clicked(asking, item->page)))
            wp_leaders_offer(&pools->links[POOL_NEXT], as_next(asking, item));
        /* A guess at the reader's group may be wrong, so it raises pages here and lowers none. */
        double one_step =
            by_one_step * MAX(sums[ONE_STEP], sums[SHARED_STEP]) * (item->marks & IS_WRITTEN ? by_guess : 1);
        double evidence = ahead + by_guess * by[WP_WEIGHT_TWO_STEPS] * sums[TWO_STEPS] + one_step +
                          by[WP_WEIGHT_TOGETHER] * sums[TOGETHER] + BY_KIN * as_related;
        /* A partner's popularity is a share of other traffic. */
        gboolean is_partners = wp_is_other_site(&asking->audience, item->page->facts.site);
        double score = evidence + (is_partners ? 0 : per_arrival * item->page->popularity);
        if (sums[AHEAD_OF_PAGE] > most_ahead && !(item->marks & IS_WRITTEN)) {
            most_ahead = sums[AHEAD_OF_PAGE];
            pools->best_trodden = as_shortcut(item, score);
        }
        if (evidence > 0 && !(item->marks & IS_IN_MAIN) && wp_leaders_would_take(&pools->shortcuts, score))
            wp_leaders_offer(&pools->shortcuts, as_shortcut(item, score));
    }
}

static void append_some(WpLeaders *list, const WpLeaders *pool, guint most) {
    for (guint i = 0; i < MIN(pool->count, most); i++)
        wp_leaders_append(list, pool->items[i]);
}

/* On a page with few clicks, guesses from written links could otherwise hide all that readers have taught. */
static void secure_place(WpLeaders *list, WpRanked entry) {
    const guint last_steady = WP_LIST_LENGTH - 2;
    guint place = 0;
    while (place + 1 < list->count && list->items[place].page != entry.page)
        place++;
    if (!entry.page || place <= last_steady)
        return;
    memmove(&list->items[last_steady + 1], &list->items[last_steady], (place - last_steady) * sizeof entry);
    list->items[last_steady] = entry;
}

static void tally_early_steps(const WpAsking *asking, WpTally *tally) {
    WpLeaders likely;
    wp_leaders_begin(&likely, WP_MOST_LEADERS);
    wp_likely_next_early(asking, &likely);
    lean_to_group(asking, asking->trail[0], &likely);
    for (guint i = 0; i < likely.count; i++)
        wp_tally_of(tally, likely.items[i].page)->sums[ONE_STEP] = (float)likely.items[i].score;
    mark_written(asking, tally);
}

/* The places that written links hold as such are given out again, by early votes too. Nothing else moves. */
static void apply_early_votes(const WpAsking *asking, WpTally *tally, WpLeaders *list) {
    tally_early_steps(asking, tally);
    WpLeaders staying;
    wp_leaders_begin(&staying, WP_LIST_LENGTH);
    for (guint i = 0; i < list->count; i++)
        if (list->items[i].group != WP_GROUP_NEXT || wp_place_is_lent(asking, i) ||
            !(wp_tally_of(tally, list->items[i].page)->marks & IS_WRITTEN))
            wp_leaders_append(&staying, list->items[i]);
    WpLeaders pools[LINK_POOLS];
    for (LinkPool pool = 0; pool < LINK_POOLS; pool++)
        wp_leaders_begin(&pools[pool], WP_LIST_LENGTH);
    for (const WpTallied *item = tally->items; item < tally->items + tally->count; item++)
        if (item->marks & IS_WRITTEN && !wp_leaders_have(&staying, item->page) &&
            (item->page->is_everywhere || item->sums[ONE_STEP] + kinship_as_link(item) > 0) &&
            wp_asking_may_offer(asking, item->page, WP_TRAIL_LENGTH))
            wp_leaders_offer(&pools[pool_of(asking, item)], as_next(asking, item));
    guint taken[LINK_POOLS] = {0};
    for (WpRanked *entry = list->items; entry < list->items + list->count; entry++) {
        if (wp_leaders_have(&staying, entry->page))
            continue;
        LinkPool pool = pool_of(asking, wp_tally_of(tally, entry->page));
        *entry = pools[pool].items[taken[pool]++]; /* the pool has at least those who held its places */
    }
}

static void order_by_group(WpLeaders *list) {
    for (guint i = 1; i < list->count; i++) {
        WpRanked entry = list->items[i];
        guint place = i;
        for (; place > 0 && list->items[place - 1].group > entry.group; place--)
            list->items[place] = list->items[place - 1];
        list->items[place] = entry;
    }
}

void wp_rank_blend(const WpAsking *asking, WpLeaders *list) {
    WpTally tally;
    wp_tally_begin(&tally);
    double by_guess = tally_kin(asking, &tally);
    tally_steps(asking, &tally);
    double open_share = tally_companions(asking, 0, 1, &tally);
    for (guint back = 1; back < MIN(asking->length, TRAIL_PAGES); back++)
        if (asking->trail[back])
            tally_companions(asking, back, pow(asking->weights[WP_WEIGHT_TRAIL_DECAY], back), &tally);
    mark_written(asking, &tally);

    Pools pools;
    pools.best_trodden.page = NULL;
    wp_leaders_begin(&pools.links[POOL_NEXT], WP_LIST_LENGTH + WP_NEAR_MISSES);
    wp_leaders_begin(&pools.shortcuts, WP_LIST_LENGTH + WP_NEAR_MISSES);
    wp_leaders_begin(&pools.links[POOL_FURNITURE], WP_LIST_LENGTH);
    wp_leaders_begin(&pools.links[POOL_MENUS], WP_LIST_LENGTH);
    fill_pools(asking, &tally, open_share, by_guess, &pools);
    wp_leaders_begin(list, WP_LIST_LENGTH + WP_NEAR_MISSES);
    append_some(list, &pools.links[POOL_NEXT], NEXT_PLACES);
    append_some(list, &pools.shortcuts, G_MAXUINT);
    append_some(list, &pools.links[POOL_NEXT], G_MAXUINT);
    secure_place(list, pools.best_trodden);
    wp_leaders_rotate(list, asking->turn);
    /* Links that stand on every page get only the places that nothing particular to this one wants. */
    append_some(list, &pools.links[POOL_FURNITURE], G_MAXUINT);
    append_some(list, &pools.links[POOL_MENUS], list->count == 0 ? G_MAXUINT : 0);
    if (wp_has_early_votes(asking))
        apply_early_votes(asking, &tally, list);
    for (guint i = 0; i < list->count; i++)
        explain(asking, &tally, &list->items[i]);
    if (!wp_studied_page(asking->map, asking->trail[0], &asking->audience))
        wp_append_cocited(asking, list);
    order_by_group(list);
}
