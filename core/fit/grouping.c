#include "core/fit/grouping.h"

#include <math.h>
#include <string.h>

#include "core/arrays.h"
#include "core/fit/swarm.h"

/* A sample of visits, as agents that imitate the fittest of those like them, forms the first groups. */

#define AGENTS 500
#define DIMENSIONS 256 /* the most visited pages */
#define ROUNDS 15
#define FIRST_NEIGHBOURS 50
#define LAST_NEIGHBOURS 10
#define TOP_SPEED 0.2
#define LEAST_MEMBERS 5

typedef struct {
    guint visit;
    double trail[DIMENSIONS], position[DIMENSIONS], velocity[DIMENSIONS], own_best[DIMENSIONS];
    double last_position[DIMENSIONS], length; /* as the round began */
    double fitness, best_fitness;
    guint neighbours[FIRST_NEIGHBOURS + 1]; /* itself first */
    guint leader;
} Agent;

typedef struct {
    Agent *agents;
    guint count, dimensions;
    guint range; /* the size of a neighbourhood */
} Crowd;

static double dot(const Crowd *crowd, const double *left, const double *right) {
    double sum = 0;
    for (guint i = 0; i < crowd->dimensions; i++)
        sum += left[i] * right[i];
    return sum;
}

static double length_of(const Crowd *crowd, const double *vector) {
    return MAX(sqrt(dot(crowd, vector, vector)), 1e-12);
}

/* How the pages that are read with the visit's differ from what everyone reads. */
static void place(const Crowd *crowd, const WpCorpus *corpus, Agent *agent) {
    const WpCorpusVisit *visit = &corpus->visits[agent->visit];
    for (guint i = 0; i < visit->page_count; i++) {
        const WpCorpusPage *page = &corpus->pages[visit->pages[i]];
        for (const WpCorpusPair *pair = page->pairs; pair < page->pairs + page->pair_count; pair++)
            if (pair->page <= crowd->dimensions)
                agent->trail[pair->page - 1] += pair->chance;
    }
    for (guint i = 0; i < crowd->dimensions; i++)
        agent->trail[i] -= visit->page_count * corpus->pages[i + 1].share;
    double length = length_of(crowd, agent->trail);
    for (guint i = 0; i < crowd->dimensions; i++)
        agent->position[i] = agent->trail[i] /= length;
    agent->best_fitness = -INFINITY;
}

static void find_neighbours(const Crowd *crowd, guint self) {
    Agent *agent = &crowd->agents[self];
    double likeness[FIRST_NEIGHBOURS + 2] = {INFINITY};
    guint nearest[FIRST_NEIGHBOURS + 2] = {self};
    guint found = 1;
    for (guint other = 0; other < crowd->count; other++) {
        if (other == self)
            continue;
        double cosine =
            dot(crowd, agent->position, crowd->agents[other].position) / crowd->agents[other].length;
        guint at = found;
        for (; at > 1 && likeness[at - 1] < cosine; at--) {
            likeness[at] = likeness[at - 1];
            nearest[at] = nearest[at - 1];
        }
        likeness[at] = cosine;
        nearest[at] = other;
        found = MIN(found + 1, crowd->range);
    }
    memcpy(agent->neighbours, nearest, sizeof agent->neighbours);
}

static void judge(const Crowd *crowd, Agent *agent) {
    agent->fitness = 0;
    for (guint i = 0; i < crowd->range; i++)
        agent->fitness += dot(crowd, agent->position, crowd->agents[agent->neighbours[i]].trail) /
                          agent->length / crowd->range;
    if (agent->fitness > agent->best_fitness) {
        agent->best_fitness = agent->fitness;
        memcpy(agent->own_best, agent->position, sizeof agent->own_best);
    }
}

/* Of equals the first agent leads, so that followers never form a ring. */
static void choose_leader(const Crowd *crowd, Agent *agent) {
    agent->leader = agent->neighbours[0];
    for (guint i = 1; i < crowd->range; i++) {
        guint other = agent->neighbours[i];
        double lead = crowd->agents[other].fitness - crowd->agents[agent->leader].fitness;
        if (lead > 0 || (lead == 0 && other < agent->leader))
            agent->leader = other;
    }
}

static void play_round(Crowd *crowd, double elapsed, GRand *random) {
    guint neighbours = (guint)lround(FIRST_NEIGHBOURS + elapsed * (LAST_NEIGHBOURS - FIRST_NEIGHBOURS));
    crowd->range = MIN(neighbours + 1, crowd->count);
    const Agent *end = crowd->agents + crowd->count;
    for (Agent *agent = crowd->agents; agent < end; agent++) {
        memcpy(agent->last_position, agent->position, sizeof agent->position);
        agent->length = length_of(crowd, agent->position);
    }
    for (guint i = 0; i < crowd->count; i++) {
        find_neighbours(crowd, i);
        judge(crowd, &crowd->agents[i]);
    }
    WpSwarmRules rules = WP_USUAL_SWARM(TOP_SPEED);
    rules.low = -1;
    for (Agent *agent = crowd->agents; agent < end; agent++) {
        choose_leader(crowd, agent);
        WpParticle particle = {agent->position, agent->velocity, agent->own_best,
                               crowd->agents[agent->leader].last_position, crowd->dimensions};
        wp_swarm_move(&rules, elapsed, &particle, random);
    }
}

static guint root_of(const Crowd *crowd, guint agent) {
    while (crowd->agents[agent].leader != agent)
        agent = crowd->agents[agent].leader;
    return agent;
}

static guint enrol(const Crowd *crowd, WpMembership *memberships) {
    guint followers[AGENTS] = {0};
    for (guint i = 0; i < crowd->count; i++)
        followers[root_of(crowd, i)]++;
    guint count = 0;
    for (; count < WP_MOST_GROUPS; count++) {
        guint root = 0;
        for (guint i = 0; i < crowd->count; i++)
            root = followers[i] > followers[root] ? i : root;
        if (followers[root] < LEAST_MEMBERS)
            break;
        followers[root] = 0;
        for (guint i = 0; i < crowd->count; i++)
            memberships[crowd->agents[i].visit].of[count] = root_of(crowd, i) == root;
    }
    return count;
}

/* Makes each member's entry in `memberships`, which is by visit and all zero, 1 for its coalition. Returns
 * how many there are. */
static guint form_coalitions(const WpCorpus *corpus, guint32 seed, const WpWatch *watch,
                             WpMembership *memberships) {
    g_autofree Agent *agents = g_new0(Agent, AGENTS);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Crowd crowd = {agents, 0, MIN(corpus->page_count - 1, DIMENSIONS), 0};
    for (guint visit = 0; visit < corpus->visit_count; visit++)
        if ((guint)g_rand_int_range(random, 0, (gint32)(corpus->visit_count - visit)) <
            AGENTS - crowd.count) {
            agents[crowd.count].visit = visit;
            place(&crowd, corpus, &agents[crowd.count++]);
        }
    for (int round = 0; round < ROUNDS; round++) {
        if (!wp_watch_tell(watch, (guint)round, ROUNDS))
            return 0;
        play_round(&crowd, round / (ROUNDS - 1.0), random);
    }
    return enrol(&crowd, memberships);
}

/* Shares every visit out among the first groups, and merges those whose maps agree. */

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
    for (int round = 0; round < rounds && !wp_is_stopped(wp_watch_stop(watch)); round++) {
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

WP_DEFINE_FALLING(most_clicked_first, WpCorpusLink *const, ->clicks)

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

/* `memberships` is by visit, over `count` groups, and is used up. The groups come largest first, and are not
 * settled. */
static WpGroups *refine_groups(const WpCorpus *corpus, WpMembership *memberships, guint count,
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

#define MOST_LEARNED_CLICKS 300000
#define LEAST_MARKING_LIFT 1.2

WpGroups *wp_find_groups(const GPtrArray *earlier, const GPtrArray *later, guint32 seed, const WpWatch *watch,
                         WpPrediction *prediction) {
    WpStage stage = {.whole = watch};
    g_autoptr(GPtrArray) sample = wp_paths_sample(earlier, MOST_LEARNED_CLICKS);
    g_autoptr(WpCorpus) corpus = wp_corpus_new(sample);
    g_autofree WpMembership *memberships = g_new0(WpMembership, corpus->visit_count + 1);
    guint count = form_coalitions(corpus, seed, wp_stage_until(&stage, 25), memberships);
    WpGroups *groups = refine_groups(corpus, memberships, count, wp_stage_until(&stage, 75));
    wp_groups_settle(groups);
    *prediction = wp_predict(corpus, groups, later, wp_stage_until(&stage, 100));
    return groups;
}

gboolean wp_groups_serve_worse(const WpScores *gain) {
    return gain->clicks_saved.value < -gain->clicks_saved.margin || gain->next.value < -gain->next.margin;
}

static int most_telling_first(const void *left, const void *right) {
    const WpGroupMark *a = left;
    const WpGroupMark *b = right;
    double lead = a->arrivals * log(a->lift) - b->arrivals * log(b->lift);
    return lead != 0 ? WP_COMPARE(0, lead) : WP_COMPARE(a->page, b->page);
}

typedef struct {
    double own, all;
} Arrivals;

GArray *wp_group_marks(const WpGroups *groups, guint group, double least_arrivals) {
    g_autoptr(GHashTable) by_page = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Arrivals total = {0};
    for (guint i = 0; i < groups->links->len; i++) {
        const WpGroupLink *link = &g_array_index(groups->links, WpGroupLink, i);
        Arrivals *page = g_hash_table_lookup(by_page, GUINT_TO_POINTER(link->to));
        if (!page)
            g_hash_table_insert(by_page, GUINT_TO_POINTER(link->to), page = g_new0(Arrivals, 1));
        page->own += link->clicks[group];
        page->all += wp_group_link_clicks(link);
        total.own += link->clicks[group];
        total.all += wp_group_link_clicks(link);
    }
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(WpGroupMark));
    GHashTableIter pages;
    void *id;
    void *counted;
    for (g_hash_table_iter_init(&pages, by_page); g_hash_table_iter_next(&pages, &id, &counted);) {
        const Arrivals *page = counted;
        WpGroupMark mark = {GPOINTER_TO_UINT(id), page->own, page->own / total.own / (page->all / total.all)};
        /* A large group cannot differ much from everyone, of whom it is most. */
        if (mark.arrivals >= least_arrivals &&
            page->own / total.own > LEAST_MARKING_LIFT * (page->all - page->own) / (total.all - total.own))
            g_array_append_val(marks, mark);
    }
    g_array_sort(marks, most_telling_first);
    return marks;
}

static int groups_favourites_first(const void *left, const void *right, void *group) {
    float a = (*(const WpGroupLink *const *)left)->clicks[GPOINTER_TO_UINT(group)];
    float b = (*(const WpGroupLink *const *)right)->clicks[GPOINTER_TO_UINT(group)];
    return WP_COMPARE(b, a);
}

GPtrArray *wp_group_links(const WpGroups *groups, guint group) {
    GPtrArray *links = g_ptr_array_new();
    for (guint i = 0; i < groups->links->len; i++) {
        WpGroupLink *link = &g_array_index(groups->links, WpGroupLink, i);
        if (link->from && link->clicks[group] >= 1)
            g_ptr_array_add(links, link);
    }
    g_ptr_array_sort_with_data(links, groups_favourites_first, GUINT_TO_POINTER(group));
    return links;
}
