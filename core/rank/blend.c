/* The default ranking: a few next pages, then the shortcuts that save a reader most clicks.
 * docs/research/learning.md has the formulas, and docs/research/evaluation.md how the usual weights were
 * chosen. */
#include <float.h>
#include <math.h>

#include "core/rank/step_cache.h"

#define NEXT_PLACES 3 /* in a list of ten */
#define FIRST_STEPS 14
#define TRAIL_PAGES 5
#define TOGETHER_PRIOR 10.0

/* The study's say is halved by this many clicks that leave the page. */
#define COLD_CLICKS 10.0
#define RELATED_DECAY 0.9F
#define BY_RELATED 0.05
#define NEXT_BY_RELATED 0.02
/* As much as a link that every reader takes, and it fades as the study's say does. */
#define NEXT_BY_REL_NEXT 1.0
/* The study has weighed the written links already, so guesses from them keep this much until clicks come. */
#define COLD_GUESSES 0.01

enum {
    ONE_STEP,
    SHARED_STEP, /* the same, whatever the reader's group */
    TWO_STEPS,
    AHEAD_OF_PAGE,
    AHEAD_OF_TRAIL,
    TOGETHER,
    RELATEDNESS
};
enum {
    IS_WRITTEN = 1,
    IS_IN_MAIN = 2,
    IS_TWO_CLICKS_AWAY = 4,
    IS_REL_NEXT = 8,
    IS_IN_TRAIL = 16,
    RELATION_SHIFT = 5 /* above the marks lies the WpRelation of a page with relatedness */
};

/* The groups' maps are frozen, so they only shift chance among the links that the living map offers. */
static void lean_to_group(const WpRankRequest *request, const WpPage *page, WpSteps *likely) {
    if (!request->groups)
        return;
    const WpSteps shared = *likely;
    double before = 0;
    double after = 0;
    likely->count = 0;
    for (guint i = 0; i < shared.count; i++) {
        WpStep step = shared.items[i];
        before += step.chance;
        step.chance *= wp_membership_lift(&request->membership, request->groups, page->facts.id, step.to);
        after += step.chance;
        wp_steps_offer(likely, step);
    }
    for (guint i = 0; i < likely->count; i++)
        likely->items[i].chance *= before / after;
}

/* Those that count, after decay. Counting stops above `enough`. */
static double clicks_leaving(const WpRankRequest *request, const WpPage *page, double enough) {
    const WpLinks *links = &page->links;
    double clicks = 0;
    for (guint i = 0; i < links->count && clicks / links->scale <= enough; i++) {
        const WpLink *link = &links->items[i];
        if (wp_link_counts(link, request->settings) &&
            wp_may_show_id(request->map, link->to, &request->audience))
            clicks += link->strength[WP_RULE_FREQUENCY];
    }
    return clicks / links->scale;
}

static void score_one_step(const WpSteps *steps, guint kind, WpScoreTable *scores) {
    for (guint i = 0; i < steps->count; i++)
        wp_scores_of(scores, steps->items[i].to)->sums[kind] = (float)steps->items[i].chance;
}

/* With `by_study_alone`, two steps that nobody has taken lead nowhere: the study has weighed those. */
static gboolean leads_on(const WpRankRequest *request, const WpPage *page, gboolean by_study_alone) {
    /* The home page leads everywhere, and so nowhere. */
    return !page->is_everywhere && (!by_study_alone || clicks_leaving(request, page, 0) > 0);
}

static void find_second_steps(const WpRankRequest *request, const WpPage *const *halfway, guint count,
                              gboolean by_study_alone, WpSteps *seconds) {
    WpStepCache *cache = request->kept_steps;
    const WpPage *unknown[FIRST_STEPS];
    WpSteps *unknown_steps[FIRST_STEPS];
    guint unknown_count = 0;
    for (guint i = 0; i < count; i++) {
        seconds[i].room = seconds[i].count = 0;
        if (!leads_on(request, halfway[i], by_study_alone) ||
            (cache && wp_step_cache_find(cache, halfway[i], &seconds[i])))
            continue;
        unknown[unknown_count] = halfway[i];
        unknown_steps[unknown_count++] = &seconds[i];
    }
    if (unknown_count > 0)
        wp_steps_prefetch(request->map, unknown, unknown_count);
    for (guint i = 0; i < unknown_count; i++) {
        wp_likely_next(request, unknown[i], WP_SECOND_STEPS, unknown_steps[i]);
        if (cache)
            wp_step_cache_keep(cache, unknown[i], unknown_steps[i]);
    }
}

static void score_second_steps(const WpRankRequest *request, const WpStep *first, const WpSteps *seconds,
                               WpScoreTable *scores) {
    for (const WpStep *second = seconds->items; second < seconds->items + seconds->count; second++) {
        /* Whatever a cache has kept passes the gate again. */
        if (!wp_may_show_id(request->map, second->to, &request->audience))
            continue;
        WpScored *item = wp_scores_of(scores, second->to);
        item->sums[TWO_STEPS] += (float)(first->chance * second->chance);
        item->marks |= first->is_one_click && second->is_one_click ? IS_TWO_CLICKS_AWAY : 0;
    }
}

static void score_steps(const WpRankRequest *request, gboolean by_study_alone, WpScoreTable *scores) {
    WpSteps first;
    wp_likely_next(request, request->trail[0], WP_LONGEST_TOP, &first);
    if (request->groups)
        score_one_step(&first, SHARED_STEP, scores);
    lean_to_group(request, request->trail[0], &first);
    score_one_step(&first, ONE_STEP, scores);
    const WpPage *halfway[FIRST_STEPS];
    guint count = MIN(first.count, FIRST_STEPS);
    for (guint i = 0; i < count; i++) {
        halfway[i] = wp_map_page(request->map, first.items[i].to);
        wp_page_prefetch(halfway[i]);
    }
    WpSteps seconds[FIRST_STEPS];
    find_second_steps(request, halfway, count, by_study_alone, seconds);
    for (guint i = 0; i < count; i++) {
        lean_to_group(request, halfway[i], &seconds[i]);
        score_second_steps(request, &first.items[i], &seconds[i], scores);
    }
}

/* Returns the share of the page's forecast that its own visits leave open. */
static double score_cooccurrences(const WpRankRequest *request, guint back, double weight,
                                  WpScoreTable *scores) {
    const WpLinks *links = &request->trail[back]->links;
    const WpCooccurrences *row = &links->cooccurrences;
    double prior = request->weights[WP_WEIGHT_AHEAD_PRIOR] * links->scale;
    double ahead = prior;
    const WpCooccurrence *counted[WP_MOST_COOCCURRENCES];
    guint count = 0;
    for (guint i = 0; i < row->count; i++) {
        counted[count] = &row->items[i];
        count += wp_pair_counts(request, &row->items[i]);
    }
    for (guint i = 0; i < count; i++)
        ahead += counted[i]->ahead;
    gboolean is_entry = request->has_whole_trail && back == request->length - 1;
    double per_ahead = weight * (is_entry ? request->weights[WP_WEIGHT_ENTRY_PAGE] : 1) / ahead;
    double per_together = weight / (row->presence + TOGETHER_PRIOR * links->scale);
    for (guint i = 0; i < count; i++) {
        const WpCooccurrence *pair = counted[i];
        float *sums = wp_scores_of(scores, pair->to)->sums;
        sums[back == 0 ? AHEAD_OF_PAGE : AHEAD_OF_TRAIL] += (float)(pair->ahead * per_ahead);
        sums[TOGETHER] += (float)(pair->together * per_together);
    }
    return prior / ahead;
}

static double coldness(const WpRankRequest *request) {
    return COLD_CLICKS / (COLD_CLICKS + clicks_leaving(request, request->trail[0], G_MAXDOUBLE));
}

/* Returns the weight that is left to guesses from written links. */
static double score_related(const WpRankRequest *request, double cold, WpScoreTable *scores) {
    const WpStudiedPage *studied = wp_studied_page(request->map, request->trail[0], &request->audience);
    if (!studied)
        return 1;
    float relatedness = (float)cold;
    for (guint i = 0; i < studied->related_count; i++) {
        if (!wp_may_show_id(request->map, studied->related[i], &request->audience))
            continue;
        WpScored *item = wp_scores_of(scores, studied->related[i]);
        item->sums[RELATEDNESS] = relatedness;
        item->marks |= (guint32)studied->relations[i] << RELATION_SHIFT;
        relatedness *= RELATED_DECAY;
    }
    return 1 - (1 - COLD_GUESSES) * cold;
}

static gboolean is_related(const WpScored *item) {
    return item->marks >> RELATION_SHIFT != WP_RELATION_LINKED && !(item->marks & IS_IN_MAIN);
}

static gboolean is_clicked(const WpRankRequest *request, const WpScored *item) {
    const WpLink *link = wp_links_find(&request->trail[0]->links, item->id);
    return link && link->votes[WP_RULE_FREQUENCY] && wp_link_counts(link, request->settings);
}

static void explain_relatedness(const WpScored *item, WpRanked *entry) {
    static const WpPhrase reasons[WP_RELATION_COUNT] = {
        [WP_RELATION_SIMILAR_TEXT] = WP_CAPTION_SIMILAR_TEXT,
        [WP_RELATION_LINKS_BACK] = WP_CAPTION_LINKS_BACK,
        [WP_RELATION_LISTED_TOGETHER] = WP_CAPTION_LISTED_TOGETHER,
        [WP_RELATION_SAME_LINKS] = WP_CAPTION_SAME_LINKS,
        [WP_RELATION_TWO_STEPS] = WP_CAPTION_TWO_STEPS,
    };
    WpRelation relation = item->marks >> RELATION_SHIFT;
    entry->reason = reasons[relation];
    entry->group = relation == WP_RELATION_TWO_STEPS ? WP_GROUP_SHORTCUT : WP_GROUP_RELATED;
}

static void mark_if_scored(WpScoreTable *scores, WpPageId id, guint32 marks) {
    guint16 slot = *wp_scores_slot(scores, id);
    if (slot)
        scores->items[slot - 1].marks |= marks;
}

static void mark_written(const WpRankRequest *request, WpScoreTable *scores) {
    const WpPageFacts *facts = &request->trail[0]->facts;
    for (guint i = 0; i < facts->written_count; i++) {
        WpPageId to = wp_map_destination_id(request->map, facts->written[i].to);
        if (facts->written[i].to == facts->next && wp_may_show_id(request->map, to, &request->audience))
            wp_scores_of(scores, to)->marks |= IS_REL_NEXT;
        mark_if_scored(scores, to, IS_WRITTEN | (facts->written[i].in_main ? IS_IN_MAIN : 0));
    }
}

static void mark_trail(const WpRankRequest *request, WpScoreTable *scores) {
    for (guint back = 0; back < request->length; back++)
        if (request->trail[back])
            mark_if_scored(scores, request->trail[back]->facts.id, IS_IN_TRAIL);
}

static WpScored *scores_of(WpScoreTable *scores, const WpRanked *entry) {
    return wp_scores_of(scores, entry->page->facts.id);
}

static void explain(const WpRankRequest *request, WpScoreTable *scores, WpRanked *entry) {
    const WpScored *item = scores_of(scores, entry);
    if (item->marks & IS_REL_NEXT) {
        *entry = (WpRanked){entry->page, entry->score, WP_CAPTION_NEXT_PAGE, WP_GROUP_NEXT};
        return;
    }
    /* That a menu has it too is not why it is here. */
    if (is_related(item) && item->marks & IS_WRITTEN && !is_clicked(request, item)) {
        explain_relatedness(item, entry);
        return;
    }
    if (wp_explain_link(request, entry->page, (item->marks & IS_WRITTEN) != 0, entry))
        return;
    const float *sums = item->sums;
    entry->group = WP_GROUP_SHORTCUT;
    if (sums[AHEAD_OF_PAGE] > 0)
        entry->reason = WP_CAPTION_FEW_CLICKS;
    else if (sums[AHEAD_OF_TRAIL] > 0)
        entry->reason = WP_CAPTION_AHEAD_OF_TRAIL;
    else if (is_related(item))
        explain_relatedness(item, entry);
    else if (item->marks & IS_TWO_CLICKS_AWAY)
        entry->reason = WP_CAPTION_TWO_STEPS;
    else if (sums[TWO_STEPS] > 0)
        *entry = (WpRanked){entry->page, entry->score, WP_CAPTION_NEAR_CLICKS, WP_GROUP_RELATED};
    else
        *entry = (WpRanked){entry->page, entry->score, WP_CAPTION_READ_TOGETHER, WP_GROUP_RELATED};
}

/* Where a link that the page has, or that its readers click, waits for a place. */
typedef enum {
    POOL_NEXT,
    POOL_BOILERPLATE, /* it stands on every page, but is clicked or in the main content here */
    POOL_MENUS,
    LINK_POOLS,
} LinkPool;

typedef struct {
    WpTop links[LINK_POOLS];
    WpTop shortcuts;       /* until they are explained, all but the study's links have WP_GROUP_SHORTCUT */
    WpRanked most_reached; /* the shortcut that this page's own readers have most reached */
} Pools;

static double relatedness_as_link(const WpScored *item) {
    return is_related(item) ? 0 : item->sums[RELATEDNESS];
}

static gboolean is_in_menus(const WpRankRequest *request, const WpScored *item) {
    return item->marks & IS_WRITTEN && wp_map_gate(request->map, item->id).is_everywhere;
}

static LinkPool pool_of(const WpRankRequest *request, const WpScored *item) {
    if (!is_in_menus(request, item) || item->marks & IS_REL_NEXT || relatedness_as_link(item) > 0)
        return POOL_NEXT;
    return item->marks & IS_IN_MAIN || is_clicked(request, item) ? POOL_BOILERPLATE : POOL_MENUS;
}

static WpRanked as_next(const WpRankRequest *request, double cold, const WpScored *item) {
    const float *sums = item->sums;
    double ahead = sums[AHEAD_OF_PAGE] + sums[AHEAD_OF_TRAIL];
    return (WpRanked){.page = wp_map_page(request->map, item->id),
                      .score = sums[ONE_STEP] + request->weights[WP_WEIGHT_NEXT_BY_AHEAD] * ahead +
                               NEXT_BY_RELATED * relatedness_as_link(item) +
                               (item->marks & IS_REL_NEXT ? NEXT_BY_REL_NEXT * cold : 0)};
}

/* What turns the sums of one list into scores for shortcuts. */
typedef struct {
    double by_guess; /* the weight that the study leaves to guesses from written links */
    double cold, by_one_step, per_arrival;
} Scale;

static Scale scale_of(const WpRankRequest *request, double open_share, double by_guess, double cold) {
    const WpPageFacts *current = &request->trail[0]->facts;
    const WpMapSite *site = wp_map_site(request->map, current->site);
    double popularity = 1 + (double)wp_map_site_popularity(site, request->audience.clearance);
    /* Where a page's written links are unknown, a likely next page may well be one that it lacks. */
    return (Scale){by_guess, cold,
                   request->weights[current->written_count ? WP_WEIGHT_ONE_STEP : WP_WEIGHT_ONE_STEP_UNREAD],
                   request->weights[WP_WEIGHT_POPULARITY] * open_share / popularity};
}

/* 0 without evidence: popularity alone makes no shortcut. */
static double shortcut_score(const WpRankRequest *request, const Scale *scale, const WpScored *item) {
    const float *sums = item->sums;
    const double *by = request->weights;
    double score = BY_RELATED * sums[RELATEDNESS];
    /* A link in the main content saves no click, so only the study can speak for it here. */
    if (is_in_menus(request, item) || item->marks & IS_IN_MAIN)
        return score;
    double ahead = sums[AHEAD_OF_PAGE] + sums[AHEAD_OF_TRAIL];
    /* A guess at the reader's group may be wrong, so it raises pages here and lowers none. */
    double one_step = scale->by_one_step * MAX(sums[ONE_STEP], sums[SHARED_STEP]) *
                      (item->marks & IS_WRITTEN ? scale->by_guess : 1);
    score += ahead + scale->by_guess * by[WP_WEIGHT_TWO_STEPS] * sums[TWO_STEPS] + one_step +
             by[WP_WEIGHT_TOGETHER] * sums[TOGETHER];
    /* A partner's popularity is a share of other traffic. */
    WpGate gate = wp_map_gate(request->map, item->id);
    if (score > 0 && !wp_is_other_site(&request->audience, gate.site))
        score += scale->per_arrival * gate.popularity;
    return score;
}

static WpRanked as_shortcut(const WpRankRequest *request, const WpScored *item, double score) {
    gboolean is_studied_link = item->marks & IS_WRITTEN && !is_related(item) && item->sums[RELATEDNESS] > 0;
    return (WpRanked){.page = wp_map_page(request->map, item->id),
                      .score = score,
                      .group = is_studied_link ? WP_GROUP_NEXT : WP_GROUP_SHORTCUT};
}

/* Whether it may take a place as a link that the page has, or that its readers click. */
static gboolean is_link(const WpRankRequest *request, const WpScored *item) {
    if (item->marks & IS_REL_NEXT)
        return TRUE;
    return is_in_menus(request, item) || (item->sums[ONE_STEP] + relatedness_as_link(item) > 0 &&
                                          (item->marks & IS_WRITTEN || is_clicked(request, item)));
}

/* As wp_may_offer, but most lists need not fetch the page for it. */
static gboolean may_offer(const WpRankRequest *request, const WpScored *item) {
    return !(item->marks & IS_IN_TRAIL) &&
           (!wp_request_bars_pages(request) || wp_may_offer(request, wp_map_page(request->map, item->id), 0));
}

static void fill_pools(const WpRankRequest *request, const WpScoreTable *scores, const Scale *scale,
                       Pools *pools) {
    double as_shortcuts[WP_SCORED_PAGES];
    float most_ahead = 0;
    for (guint i = 0; i < scores->count; i++) {
        const WpScored *item = &scores->items[i];
        as_shortcuts[i] = 0;
        if (!may_offer(request, item))
            continue;
        if (is_link(request, item))
            wp_top_offer(&pools->links[pool_of(request, item)], as_next(request, scale->cold, item));
        as_shortcuts[i] = shortcut_score(request, scale, item);
        if (item->sums[AHEAD_OF_PAGE] > most_ahead && !(item->marks & IS_WRITTEN)) {
            most_ahead = item->sums[AHEAD_OF_PAGE];
            pools->most_reached = as_shortcut(request, item, as_shortcuts[i]);
        }
    }
    double bar = wp_top_bar(as_shortcuts, scores->count, pools->shortcuts.room);
    guint16 best[WP_SCORED_PAGES];
    guint count = 0;
    for (guint i = 0; i < scores->count; i++) {
        best[count] = (guint16)i;
        count += as_shortcuts[i] >= MAX(bar, DBL_TRUE_MIN);
    }
    for (guint i = 0; i < count; i++) /* so that the cache misses overlap */
        __builtin_prefetch(&request->map->pages->pdata[scores->items[best[i]].id]);
    for (guint i = 0; i < count; i++)
        wp_top_offer(&pools->shortcuts, as_shortcut(request, &scores->items[best[i]], as_shortcuts[best[i]]));
}

static void append_some(WpTop *list, const WpTop *pool, guint most) {
    for (guint i = 0; i < MIN(pool->count, most); i++)
        wp_top_append(list, pool->items[i]);
}

/* Once readers have clicked, the places that the study wins for links go to the likeliest next pages. */
static void append_shortcuts(WpTop *list, const Pools *pools, gboolean by_study_alone) {
    const WpTop *links = &pools->links[POOL_NEXT];
    for (guint i = 0, link = 0; i < pools->shortcuts.count; i++) {
        WpRanked entry = pools->shortcuts.items[i];
        if (entry.group == WP_GROUP_NEXT && !by_study_alone) {
            while (link < links->count && wp_top_has(list, links->items[link].page))
                link++;
            entry = link < links->count ? links->items[link] : entry;
        }
        wp_top_append(list, entry);
    }
}

/* On a page with few clicks, guesses from written links could otherwise hide all that readers have taught. */
static void secure_place(const WpRankRequest *request, WpTop *list, WpRanked entry) {
    const guint last_steady = request->places - (wp_list_may_rotate(request->settings) ? 2 : 1);
    guint place = 0;
    while (place + 1 < list->count && list->items[place].page != entry.page)
        place++;
    if (!entry.page || last_steady == 0 || place <= last_steady)
        return;
    memmove(&list->items[last_steady + 1], &list->items[last_steady], (place - last_steady) * sizeof entry);
    list->items[last_steady] = entry;
}

static void score_early_steps(const WpRankRequest *request, WpScoreTable *scores) {
    WpSteps likely;
    wp_likely_next_early(request, &likely);
    lean_to_group(request, request->trail[0], &likely);
    score_one_step(&likely, ONE_STEP, scores);
    mark_written(request, scores);
    mark_trail(request, scores);
}

/* The places that written links hold as such are given out again, by early votes too. Nothing else moves. */
static void apply_early_votes(const WpRankRequest *request, double cold, WpScoreTable *scores, WpTop *list) {
    score_early_steps(request, scores);
    WpTop staying;
    wp_top_begin(&staying, WP_LIST_LENGTH);
    for (guint i = 0; i < list->count; i++)
        if (list->items[i].group != WP_GROUP_NEXT || wp_place_is_lent(request, i) ||
            (scores_of(scores, &list->items[i])->marks & (IS_WRITTEN | IS_REL_NEXT)) != IS_WRITTEN)
            wp_top_append(&staying, list->items[i]);
    WpTop pools[LINK_POOLS];
    for (LinkPool pool = 0; pool < LINK_POOLS; pool++)
        wp_top_begin(&pools[pool], WP_LIST_LENGTH);
    for (const WpScored *item = scores->items; item < scores->items + scores->count; item++)
        if (item->marks & IS_WRITTEN && !wp_top_has(&staying, wp_map_page(request->map, item->id)) &&
            is_link(request, item) && may_offer(request, item))
            wp_top_offer(&pools[pool_of(request, item)], as_next(request, cold, item));
    guint taken[LINK_POOLS] = {0};
    for (WpRanked *entry = list->items; entry < list->items + list->count; entry++) {
        if (wp_top_has(&staying, entry->page))
            continue;
        LinkPool pool = pool_of(request, scores_of(scores, entry));
        *entry = pools[pool].items[taken[pool]++]; /* the pool has at least those who held its places */
    }
}

static void order_by_group(WpTop *list) {
    for (guint i = 1; i < list->count; i++) {
        WpRanked entry = list->items[i];
        guint place = i;
        for (; place > 0 && list->items[place - 1].group > entry.group; place--)
            list->items[place] = list->items[place - 1];
        list->items[place] = entry;
    }
}

/* Until a click has left the page, one link is sure of a place beside its rel=next, and the study's order
 * decides the rest. */
static guint next_places(const WpRankRequest *request, WpScoreTable *scores, const WpTop *pool,
                         gboolean by_study_alone) {
    guint places = MAX(1, (NEXT_PLACES * request->places + WP_LIST_LENGTH / 2) / WP_LIST_LENGTH);
    gboolean has_rel_next = pool->count > 0 && scores_of(scores, pool->items)->marks & IS_REL_NEXT;
    return by_study_alone ? MIN(places, has_rel_next ? 2 : 1) : places;
}

void wp_rank_blend(const WpRankRequest *request, WpTop *list) {
    WpScoreTable scores;
    wp_steps_prefetch(request->map, request->trail, 1);
    wp_scores_begin(&scores);
    double cold = coldness(request);
    double by_guess = score_related(request, cold, &scores);
    gboolean is_studied = wp_studied_page(request->map, request->trail[0], &request->audience) != NULL;
    gboolean by_study_alone = is_studied && cold == 1;
    score_steps(request, by_study_alone, &scores);
    double open_share = score_cooccurrences(request, 0, 1, &scores);
    for (guint back = 1; back < MIN(request->length, TRAIL_PAGES); back++)
        if (request->trail[back])
            score_cooccurrences(request, back, pow(request->weights[WP_WEIGHT_TRAIL_DECAY], back), &scores);
    mark_written(request, &scores);
    mark_trail(request, &scores);

    Pools pools;
    pools.most_reached.page = NULL;
    wp_top_begin(&pools.links[POOL_NEXT], WP_LIST_LENGTH + WP_NEAR_MISSES);
    wp_top_begin(&pools.shortcuts, WP_LIST_LENGTH + WP_NEAR_MISSES);
    wp_top_begin(&pools.links[POOL_BOILERPLATE], WP_LIST_LENGTH);
    wp_top_begin(&pools.links[POOL_MENUS], WP_LIST_LENGTH);
    const Scale scale = scale_of(request, open_share, by_guess, cold);
    fill_pools(request, &scores, &scale, &pools);
    wp_top_begin(list, request->places + WP_NEAR_MISSES);
    wp_drop_namesakes(request, &pools.links[POOL_NEXT]);
    append_some(list, &pools.links[POOL_NEXT],
                next_places(request, &scores, &pools.links[POOL_NEXT], by_study_alone));
    append_shortcuts(list, &pools, by_study_alone);
    append_some(list, &pools.links[POOL_NEXT], G_MAXUINT);
    wp_drop_namesakes(request, list);
    secure_place(request, list, pools.most_reached);
    wp_top_rotate(list, request->places, request->turn);
    /* Links that stand on every page get only the places that nothing particular to this one wants. */
    append_some(list, &pools.links[POOL_BOILERPLATE], G_MAXUINT);
    append_some(list, &pools.links[POOL_MENUS], list->count == 0 ? G_MAXUINT : 0);
    if (wp_has_early_votes(request))
        apply_early_votes(request, cold, &scores, list);
    for (guint i = 0; i < list->count; i++)
        explain(request, &scores, &list->items[i]);
    if (!is_studied)
        wp_append_cocited(request, list);
    order_by_group(list);
}
