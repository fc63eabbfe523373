/* The ranking methods of Heylighen's paper, each by itself, and plain popularity. */
#include <math.h>

#include "core/rank/asking.h"
#include "core/rank/tally.h"

#define NEAREST_READERS 60
#define SPREAD_ROUNDS 3
#define SPREAD_WIDTH 12
#define SPREAD_DECAY 0.7

/* Links with early votes take spare places, and those of weaker written links. */
static void add_early_links(const WpAsking *asking, const WpBonuses *bonuses, WpLeaders *list) {
    const WpLinks *links = &asking->trail[0]->links;
    const WpLeaders counted = *list;
    WpLeaders written;
    wp_leaders_begin(&written, WP_LIST_LENGTH);
    wp_leaders_begin(list, WP_LIST_LENGTH);
    for (guint i = 0; i < counted.count; i++) {
        gboolean stays =
            wp_place_is_lent(asking, i) || !wp_links_find(links, counted.items[i].page->facts.id)->written;
        wp_leaders_offer(stays ? list : &written, counted.items[i]);
    }
    WpBonuses early = *bonuses;
    early.of[WP_RULE_SYMMETRY] = 0;
    for (const WpLink *link = links->items; link < links->items + links->count; link++) {
        double weight = wp_link_is_early(link, asking->settings) ? wp_link_weight(links, link, &early) : 0;
        const WpPage *page = weight > 0 ? wp_asking_page(asking, link->to) : NULL;
        if (page && wp_asking_may_offer(asking, page, 1))
            wp_leaders_offer(&written, (WpRanked){.page = page, .score = weight});
    }
    for (guint i = 0; i < written.count && list->count < list->room; i++)
        wp_leaders_offer(list, written.items[i]);
}

void wp_rank_by_rules(const WpAsking *asking, WpLeaders *list) {
    static const WpBonuses clicks_alone = {{[WP_RULE_FREQUENCY] = 1}};
    const WpBonuses *bonuses =
        asking->settings->method == WP_RANK_FREQUENCY ? &clicks_alone : &asking->settings->bonuses;
    const WpLinks *links = &asking->trail[0]->links;
    wp_leaders_begin(list, WP_LIST_LENGTH + (asking->turn ? WP_NEAR_MISSES : 0));
    for (const WpLink *link = links->items; link < links->items + links->count; link++) {
        double weight = wp_link_weight(links, link, bonuses);
        if (weight <= 0 || !wp_leaders_would_take(list, weight) || !wp_link_counts(link, asking->settings))
            continue;
        const WpPage *page = wp_asking_page(asking, link->to);
        if (page && wp_asking_may_offer(asking, page, 1))
            wp_leaders_offer(list, (WpRanked){.page = page, .score = weight});
    }
    wp_leaders_rotate(list, asking->turn);
    if (wp_has_early_votes(asking))
        add_early_links(asking, bonuses, list);
    for (guint i = 0; i < list->count; i++)
        wp_explain_link(asking, list->items[i].page, FALSE, &list->items[i]);
}

static void offer_tally(const WpAsking *asking, const WpTally *tally, guint left_out, const char *reason,
                        WpLeaders *list) {
    for (const WpTallied *item = tally->items; item < tally->items + tally->count; item++)
        if (item->sums[0] > 0 && wp_leaders_would_take(list, item->sums[0]) &&
            wp_asking_may_offer(asking, item->page, left_out))
            wp_leaders_offer(list, (WpRanked){item->page, item->sums[0], reason, WP_GROUP_RELATED});
}

/* M p, where M[i][j] is the chance of page i in a list that holds j, and p is the current page alone or, for
 * `personal`, the whole trail. */
void wp_rank_by_cooccurrence(const WpAsking *asking, WpLeaders *list) {
    guint pages = asking->settings->method == WP_RANK_PERSONAL ? asking->length : 1;
    WpTally tally;
    wp_tally_begin(&tally);
    for (guint i = 0; i < pages; i++) {
        const WpCompanions *row = asking->trail[i] ? &asking->trail[i]->links.companions : NULL;
        for (guint j = 0; row && row->presence > 0 && j < row->count; j++) {
            const WpPage *page = wp_companion_page(asking, &row->items[j]);
            if (page)
                wp_tally_of(&tally, page)->sums[0] += row->items[j].together / row->presence / (float)pages;
        }
    }
    offer_tally(asking, &tally, pages, "Often read or saved together", list);
    wp_append_cocited(asking, list);
}

typedef struct {
    const WpVisit *visit;
    double correlation;
} Neighbour;

static int nearest_first(const void *left, const void *right) {
    const Neighbour *a = left;
    const Neighbour *b = right;
    if (a->correlation != b->correlation)
        return a->correlation < b->correlation ? 1 : -1;
    return (a->visit->number < b->visit->number) - (a->visit->number > b->visit->number);
}

/* Pearson's, between two sets as vectors of 0 and 1 over all pages. */
static double correlation(const WpAsking *asking, const WpVisit *visit) {
    double shared = 0;
    double theirs = 0;
    for (guint i = 0; i < visit->count; i++) {
        const WpPage *page = wp_map_resolve(asking->map, visit->pages[i]);
        if (!wp_may_show(page, &asking->audience))
            continue;
        theirs++;
        for (guint j = 0; j < asking->length; j++)
            if (asking->trail[j] == page) {
                shared++;
                break;
            }
    }
    double ours = asking->length;
    double pages = MAX(wp_pages_shown_to(asking->map, &asking->audience), ours + theirs + 1);
    return theirs > shared
               ? (pages * shared - ours * theirs) / sqrt(ours * (pages - ours) * theirs * (pages - theirs))
               : 0;
}

static gboolean has_voter(const guint32 *voters, guint count, guint32 voter) {
    for (guint i = 0; i < count; i++)
        if (voters[i] == voter)
            return TRUE;
    return FALSE;
}

void wp_rank_by_neighbours(const WpAsking *asking, WpLeaders *list) {
    g_autoptr(GArray) neighbours = g_array_new(FALSE, FALSE, sizeof(Neighbour));
    for (guint i = 0; asking->map->visits && i < asking->length; i++) {
        const WpVisit *found[WP_VISITS_A_PAGE];
        guint count =
            asking->trail[i] ? wp_visits_holding(asking->map->visits, asking->trail[i]->facts.id, found) : 0;
        for (guint j = 0; j < count; j++) {
            Neighbour neighbour = {found[j], correlation(asking, found[j])};
            if (neighbour.correlation > 0)
                g_array_append_val(neighbours, neighbour);
        }
    }
    g_array_sort(neighbours, nearest_first);
    WpTally tally;
    wp_tally_begin(&tally);
    double total = 0;
    guint32 voters[NEAREST_READERS];
    for (guint i = 0, taken = 0; i < neighbours->len && taken < NEAREST_READERS; i++) {
        const Neighbour *neighbour = &g_array_index(neighbours, Neighbour, i);
        if ((i > 0 && neighbour->visit == neighbour[-1].visit) ||
            (!wp_map_counts_repeats(asking->map, asking->trail[0]->facts.site) &&
             has_voter(voters, taken, neighbour->visit->voter)))
            continue;
        voters[taken++] = neighbour->visit->voter;
        total += neighbour->correlation;
        for (guint j = 0; j < neighbour->visit->count; j++) {
            const WpPage *page = wp_map_resolve(asking->map, neighbour->visit->pages[j]);
            WpTallied *item =
                wp_may_show(page, &asking->audience) ? wp_tally_of(&tally, page) : &tally.overflow;
            item->sums[0] += (float)neighbour->correlation;
            item->marks++;
        }
    }
    for (WpTallied *item = tally.items; item < tally.items + tally.count; item++)
        item->sums[0] = item->marks >= asking->settings->min_visitors ? item->sums[0] / (float)total : 0;
    offer_tally(asking, &tally, WP_TRAIL_LENGTH, "Readers like you went there", list);
}

void wp_rank_by_spreading(const WpAsking *asking, WpLeaders *list) {
    enum {
        TOTAL,
        LATEST
    };
    WpLeaders active;
    wp_leaders_begin(&active, SPREAD_WIDTH);
    for (guint i = 0; i < asking->length; i++)
        if (asking->trail[i])
            wp_leaders_append(&active, (WpRanked){.page = asking->trail[i], .score = pow(SPREAD_DECAY, i)});
    WpTally tally;
    wp_tally_begin(&tally);
    for (int round = 0; round < SPREAD_ROUNDS; round++) {
        for (guint i = 0; i < active.count; i++) {
            WpLeaders likely;
            wp_leaders_begin(&likely, 2 * WP_LIST_LENGTH);
            wp_likely_next(asking, active.items[i].page, &likely);
            for (guint j = 0; j < likely.count; j++)
                wp_tally_of(&tally, likely.items[j].page)->sums[LATEST] +=
                    (float)(active.items[i].score * likely.items[j].score);
        }
        wp_leaders_begin(&active, SPREAD_WIDTH);
        for (WpTallied *item = tally.items; item < tally.items + tally.count; item++) {
            if (item->sums[LATEST] > 0)
                wp_leaders_offer(&active, (WpRanked){.page = item->page, .score = item->sums[LATEST]});
            item->sums[TOTAL] += item->sums[LATEST];
            item->sums[LATEST] = 0;
        }
    }
    offer_tally(asking, &tally, WP_TRAIL_LENGTH, "A few steps from your path", list);
}

void wp_rank_by_popularity(const WpAsking *asking, WpLeaders *list) {
    const WpMapSite *site = wp_map_site(asking->map, asking->trail[0]->facts.site);
    for (int i = 0; i < WP_POPULAR_PAGES; i++) {
        const WpPage *page = wp_asking_page(asking, site->popular[i]);
        if (page && page->popularity > 0 && wp_asking_may_offer(asking, page, WP_TRAIL_LENGTH))
            wp_leaders_offer(list,
                             (WpRanked){page, page->popularity, "Much read on this site", WP_GROUP_RELATED});
    }
}
