#include "core/fit/mixture.h"

#include <math.h>
#include <string.h>

#define PAGE_ROUNDS 20
#define SHARED_PAGES 50.0 /* join each group's own, and go as everyone's do */
#define FIRST_MAP_ROUNDS 10
#define MAP_ROUNDS 4
/* To be kept apart, a group must explain the clicks this much better, in nats a visit. */
#define GROUP_COST 0.005
/* While the number of groups is chosen, one visit in this many only judges them. */
#define JUDGE_EVERY 5

/* A number for each group. */
typedef WpMembership Shares;

typedef struct {
    const WpCorpus *corpus;
    guint count;
    Shares *visits; /* each sums to 1 */
    Shares *pages;  /* the visits that hold it; once maps are compared, the clicks that leave it */
    Shares *links;
    Shares sizes;
    gboolean has_judges;
} Mixture;

static void add_shares(Shares *sums, const Shares *shares, double times) {
    for (int group = 0; group < WP_MOST_GROUPS; group++)
        sums->of[group] += times * shares->of[group];
}

static double sum_of(const Shares *shares) {
    double sum = 0;
    for (int group = 0; group < WP_MOST_GROUPS; group++)
        sum += shares->of[group];
    return sum;
}

/* Returns what they summed to. */
static double normalise(Shares *shares) {
    double sum = sum_of(shares);
    for (int group = 0; group < WP_MOST_GROUPS; group++)
        shares->of[group] /= sum;
    return sum;
}

static Shares by_size(const Mixture *mixture) {
    Shares shares = {{0}};
    for (guint group = 0; group < mixture->count; group++)
        shares.of[group] = mixture->sizes.of[group] + 1;
    normalise(&shares);
    return shares;
}

static gboolean is_judge(const Mixture *mixture, guint visit) {
    return mixture->has_judges && visit % JUDGE_EVERY == 0;
}

static void clear_counts(Mixture *mixture) {
    memset(mixture->pages, 0, mixture->corpus->page_count * sizeof(Shares));
    memset(mixture->links, 0, mixture->corpus->link_count * sizeof(Shares));
    mixture->sizes = (Shares){{0}};
}

/* One round of expectation and maximisation, with a group as the chances of its pages. */
static void share_by_pages(Mixture *mixture) {
    const WpCorpus *corpus = mixture->corpus;
    Shares totals = {{0}};
    clear_counts(mixture);
    for (guint i = 0; i < corpus->visit_count; i++) {
        if (is_judge(mixture, i))
            continue;
        add_shares(&mixture->sizes, &mixture->visits[i], 1);
        add_shares(&totals, &mixture->visits[i], corpus->visits[i].page_count);
        for (guint j = 0; j < corpus->visits[i].page_count; j++)
            add_shares(&mixture->pages[corpus->visits[i].pages[j]], &mixture->visits[i], 1);
    }
    for (guint i = 0; i < corpus->visit_count; i++) {
        Shares shares = by_size(mixture);
        for (guint j = 0; j < corpus->visits[i].page_count; j++) {
            guint page = corpus->visits[i].pages[j];
            for (guint group = 0; group < mixture->count; group++)
                shares.of[group] *=
                    (mixture->pages[page].of[group] / corpus->pages[page].share + SHARED_PAGES) /
                    (totals.of[group] + SHARED_PAGES);
        }
        normalise(&shares);
        mixture->visits[i] = shares;
    }
}

static void count_clicks(Mixture *mixture, guint index, double times) {
    if (is_judge(mixture, index))
        return;
    const WpCorpusVisit *visit = &mixture->corpus->visits[index];
    const Shares shares = mixture->visits[index];
    add_shares(&mixture->sizes, &shares, times);
    for (guint i = 0; i < visit->link_count; i++) {
        add_shares(&mixture->links[visit->links[i]], &shares, times);
        add_shares(&mixture->pages[mixture->corpus->links[visit->links[i]].from], &shares, times);
    }
}

static void recount_clicks(Mixture *mixture) {
    clear_counts(mixture);
    for (guint i = 0; i < mixture->corpus->visit_count; i++)
        count_clicks(mixture, i, 1);
}

/* By the maps of all other visits, so that no visit vouches for itself. Returns the logarithm of how much
 * likelier its clicks are with groups than without. */
static double share_by_clicks(Mixture *mixture, guint index) {
    const WpCorpus *corpus = mixture->corpus;
    count_clicks(mixture, index, -1);
    Shares shares = by_size(mixture);
    for (guint i = 0; i < corpus->visits[index].link_count; i++) {
        guint number = corpus->visits[index].links[i];
        const Shares *link = &mixture->links[number];
        const Shares *page = &mixture->pages[corpus->links[number].from];
        double clicks = sum_of(link);
        if (clicks < 0.5) /* no other visit took it */
            continue;
        double chance = clicks / sum_of(page);
        for (guint group = 0; group < mixture->count; group++)
            shares.of[group] *= wp_group_lift(link->of[group], page->of[group], chance);
    }
    double likelihood = normalise(&shares);
    mixture->visits[index] = shares;
    count_clicks(mixture, index, 1);
    return log(likelihood);
}

/* Returns the groups' worth to the judges. */
static double share_by_maps(Mixture *mixture, int rounds, const WpWatch *watch) {
    double gain = 0;
    recount_clicks(mixture);
    for (int round = 0; round < rounds && !(watch && wp_is_stopped(watch->stop)); round++) {
        gain = 0;
        for (guint i = 0; i < mixture->corpus->visit_count; i++) {
            double its_gain = share_by_clicks(mixture, i);
            gain += is_judge(mixture, i) ? its_gain : 0;
        }
    }
    return gain * JUDGE_EVERY / mixture->corpus->visit_count - GROUP_COST * mixture->count;
}

/* Two maps agree as far as the same visits fit both. */
static void merge_closest(Mixture *mixture) {
    Shares overlaps[WP_MOST_GROUPS] = {{{0}}};
    const Shares *end = mixture->visits + mixture->corpus->visit_count;
    for (const Shares *visit = mixture->visits; visit < end; visit++)
        for (guint group = 0; group < mixture->count; group++)
            add_shares(&overlaps[group], visit, visit->of[group]);
    guint kept = 0;
    guint merged = 1;
    double closest = 0;
    for (guint later = 1; later < mixture->count; later++)
        for (guint group = 0; group < later; group++) {
            double scale = sqrt(overlaps[group].of[group] * overlaps[later].of[later]);
            gboolean is_empty = MIN(mixture->sizes.of[group], mixture->sizes.of[later]) < 1;
            double cosine = is_empty ? 1 : overlaps[group].of[later] / scale;
            if (cosine > closest) {
                closest = cosine;
                kept = group;
                merged = later;
            }
        }
    guint last = --mixture->count;
    for (Shares *visit = mixture->visits; visit < end; visit++) {
        visit->of[kept] += visit->of[merged];
        visit->of[merged] = visit->of[last];
        visit->of[last] = 0;
    }
}

static int most_clicked_first(const void *left, const void *right) {
    guint a = (*(const WpCorpusLink *const *)left)->clicks;
    guint b = (*(const WpCorpusLink *const *)right)->clicks;
    return (a < b) - (a > b);
}

static WpGroups *groups_of(const Mixture *mixture) {
    const WpCorpus *corpus = mixture->corpus;
    guint places[WP_MOST_GROUPS] = {0};
    for (guint later = 1; later < mixture->count; later++)
        for (guint group = 0; group < later; group++)
            places[mixture->sizes.of[group] < mixture->sizes.of[later] ? group : later]++;
    g_autoptr(GPtrArray) links = g_ptr_array_sized_new(corpus->link_count);
    for (guint i = 0; i < corpus->link_count; i++)
        g_ptr_array_add(links, &corpus->links[i]);
    g_ptr_array_sort(links, most_clicked_first);
    WpGroups *groups = wp_groups_new(mixture->count, 0);
    for (guint i = 0; i < MIN(links->len, WP_MOST_GROUP_LINKS); i++) {
        const WpCorpusLink *counted = links->pdata[i];
        WpGroupLink link = {.from = corpus->pages[counted->from].id, .to = corpus->pages[counted->to].id};
        for (guint group = 0; group < mixture->count; group++)
            link.clicks[places[group]] = (float)MAX(0, mixture->links[counted - corpus->links].of[group]);
        g_array_append_val(groups->links, link);
    }
    return groups;
}

WpGroups *wp_refine_groups(const WpCorpus *corpus, WpMembership *memberships, guint count,
                           const WpWatch *watch) {
    g_autofree Shares *pages = g_new0(Shares, corpus->page_count);
    g_autofree Shares *links = g_new0(Shares, corpus->link_count + 1);
    Mixture mixture = {corpus, MAX(count, 1), memberships, pages, links, {{0}}, TRUE};
    for (int round = 0; round < PAGE_ROUNDS && wp_watch_tell(watch, (guint)round, PAGE_ROUNDS + 2 * count);
         round++)
        share_by_pages(&mixture);
    double best_worth = share_by_maps(&mixture, FIRST_MAP_ROUNDS, watch);
    gsize bytes = corpus->visit_count * sizeof *memberships;
    g_autofree Shares *best = g_memdup2(memberships, bytes);
    guint best_count = mixture.count;
    while (mixture.count > 1 &&
           wp_watch_tell(watch, PAGE_ROUNDS + 2 * (count - mixture.count), PAGE_ROUNDS + 2 * count)) {
        merge_closest(&mixture);
        double worth = share_by_maps(&mixture, MAP_ROUNDS, watch);
        if (worth >= best_worth) {
            best_worth = worth;
            best_count = mixture.count;
            memcpy(best, memberships, bytes);
        }
    }
    mixture = (Mixture){corpus, best_count, best, pages, links, {{0}}, FALSE};
    share_by_maps(&mixture, MAP_ROUNDS, watch);
    return groups_of(&mixture);
}
