#include "core/collective/whatif.h"

#include <math.h>

#include "core/collective/swarm.h"
#include "core/collective/whatif/candidates.h"

#define PARTICLES 20
#define ROUNDS 50
#define TOP_SPEED 0.5
#define BEST_SCORE 100
/* The weight of the strongest candidate. At 1, five links to one goal would saturate it. */
#define STRONGEST 0.5

typedef struct {
    const WpWhatIf *question;
    const WpWays *ways;
    const GArray *policies; /* the candidates, and then the proposals */
    guint candidates;
    const WpSiteModel *model;
    double *gains; /* of each policy alone */
    double unit;   /* the gain that scores 1 */
    guint wanted;  /* links that a particle stands for */
    guint tries, most_tries;
} Search;

static double gain_of(Search *search, const WpPolicySet *choice) {
    wp_watch_tell(search->question->watch, ++search->tries, search->most_tries);
    return wp_site_model_gain(search->model, choice->items, choice->count);
}

static gboolean is_stopped(const Search *search) {
    return search->question->watch && wp_is_stopped(search->question->watch->stop);
}

static gboolean holds(const WpPolicySet *choice, guint policy) {
    for (guint i = 0; i < choice->count; i++)
        if (choice->items[i] == policy)
            return TRUE;
    return FALSE;
}

/* It ends early when no link adds anything. */
static WpPolicySet choose_greedily(Search *search) {
    WpPolicySet best = {0};
    double best_gain = 0;
    for (guint place = 0; place < WP_ADVISED_LINKS && best.count == place; place++) {
        WpPolicySet trial = best;
        for (guint policy = 0; policy < search->candidates && !is_stopped(search); policy++) {
            trial.count = place;
            if (holds(&trial, policy))
                continue;
            trial.items[trial.count++] = policy;
            double gain = place ? gain_of(search, &trial) : search->gains[policy];
            if (gain > best_gain) {
                best_gain = gain;
                best = trial;
            }
        }
    }
    return best;
}

/* A particle has a key for each candidate, and stands for those with the highest. */
static WpPolicySet choice_at(const Search *search, const double *keys) {
    WpPolicySet choice = {0};
    while (choice.count < search->wanted) {
        guint highest = G_MAXUINT;
        for (guint policy = 0; policy < search->candidates; policy++)
            if ((highest == G_MAXUINT || keys[policy] > keys[highest]) && !holds(&choice, policy))
                highest = policy;
        choice.items[choice.count++] = highest;
    }
    return choice;
}

static double gain_at(const double *keys, void *search) {
    WpPolicySet choice = choice_at(search, keys);
    return gain_of(search, &choice);
}

static WpPolicySet improve_by_swarm(Search *search, const WpPolicySet *greedy, const WpPolicySet *baseline) {
    const WpPolicySet *const seeds[] = {greedy, baseline};
    gsize width = search->candidates;
    g_autoptr(GRand) random = g_rand_new_with_seed(search->question->seed);
    g_autofree double *starts = g_new0(double, G_N_ELEMENTS(seeds) * width + 1);
    for (gsize seed = 0; seed < G_N_ELEMENTS(seeds); seed++)
        for (guint policy = 0; policy < width; policy++)
            starts[seed * width + policy] = holds(seeds[seed], policy) ? 1 : g_rand_double(random) / 2;
    search->wanted = greedy->count;
    const WpWatch *watch = search->question->watch;
    g_autofree double *best = g_new0(double, width + 1);
    wp_swarm_search(&(WpSwarmSearch){.rules = WP_USUAL_SWARM(TOP_SPEED),
                                     .dimensions = search->candidates,
                                     .particles = PARTICLES,
                                     .rounds = ROUNDS,
                                     .starts = starts,
                                     .start_count = G_N_ELEMENTS(seeds),
                                     .score = gain_at,
                                     .data = search,
                                     .watch = &(WpWatch){.stop = watch ? watch->stop : NULL}},
                    random, best);
    return choice_at(search, best);
}

static WpNewLink describe(const Search *search, guint index) {
    WpPolicy policy = g_array_index(search->policies, WpPolicy, index);
    const WpPage *from = search->ways->pages[policy.from];
    const WpPage *to = search->ways->pages[policy.to];
    return (WpNewLink){
        from, to, wp_way(search->ways, policy.from, policy.to)->readers, search->gains[index] / search->unit,
        wp_hindrance_of(search->question->traffic, from, to, search->question->is_single_user)};
}

static WpLinkSet describe_set(const Search *search, const guint *chosen, guint count) {
    WpLinkSet set = {g_array_new(FALSE, FALSE, sizeof(WpNewLink)),
                     wp_site_model_gain(search->model, chosen, count) / search->unit};
    for (guint i = 0; i < count; i++) {
        WpNewLink link = describe(search, chosen[i]);
        g_array_append_val(set.links, link);
    }
    return set;
}

static GArray *describe_goals(const Search *search) {
    const WpWays *ways = search->ways;
    GArray *goals = g_array_new(FALSE, FALSE, sizeof(WpGoalAdvice));
    for (guint place = 0; place < ways->goal_count; place++) {
        WpGoalAdvice goal = {ways->pages[place], .visits = ways->page_visits[ways->pages[place]->facts.id]};
        for (guint i = 0; i < search->candidates; i++)
            if (g_array_index(search->policies, WpPolicy, i).to == place &&
                (!goal.best.from || search->gains[i] / search->unit > goal.best.score))
                goal.best = describe(search, i);
        g_array_append_val(goals, goal);
    }
    return goals;
}

static int best_first(const void *left, const void *right) {
    const WpNewLink *a = left;
    const WpNewLink *b = right;
    return (a->score < b->score) - (a->score > b->score);
}

static WpAdvice *search_links(Search *search, const WpPolicySet *baseline) {
    double best_gain = 0;
    guint rivals = search->candidates ? search->candidates : search->policies->len;
    for (guint i = 0; i < search->policies->len && !is_stopped(search); i++) {
        search->gains[i] = gain_of(search, &(WpPolicySet){{i}, 1});
        best_gain = i < rivals ? MAX(best_gain, search->gains[i]) : best_gain;
    }
    search->unit = best_gain > 0 ? best_gain / BEST_SCORE : INFINITY;
    WpPolicySet greedy = choose_greedily(search);
    WpPolicySet advised = greedy.count ? improve_by_swarm(search, &greedy, baseline) : greedy;
    if (is_stopped(search))
        return NULL;

    guint proposed[WP_MOST_PROPOSALS] = {0};
    for (guint i = search->candidates; i < search->policies->len; i++)
        proposed[i - search->candidates] = i;
    WpAdvice advice = {.advised = describe_set(search, advised.items, advised.count),
                       .baseline = describe_set(search, baseline->items, baseline->count),
                       .proposed = describe_set(search, proposed, search->question->proposals->len),
                       .goals = describe_goals(search),
                       .greedy_score = gain_of(search, &greedy) / search->unit,
                       .visits = search->ways->visits,
                       .goal_visits = search->ways->goal_visits,
                       .visited_pages = search->ways->visited_pages,
                       .mapped_pages = search->ways->count,
                       .candidates = search->candidates};
    g_array_sort(advice.advised.links, best_first);
    return g_memdup2(&advice, sizeof advice);
}

/* Only the candidates set the scale, so that proposals do not shift it. */
static double strongest_pull(const WpWays *ways, const GArray *candidates) {
    double strongest = 0;
    for (guint i = 0; i < candidates->len; i++) {
        WpPolicy link = g_array_index(candidates, WpPolicy, i);
        strongest = MAX(strongest, wp_way(ways, link.from, link.to)->pull);
    }
    return strongest > 0 ? strongest : ways->visits + 1;
}

WpAdvice *wp_advise(const WpWhatIf *question) {
    g_autoptr(WpWays) ways = wp_ways_new(question);
    WpPolicySet baseline;
    g_autoptr(GArray) policies = wp_find_candidates(question, ways, &baseline);
    guint candidates = policies->len;
    double full_pull = strongest_pull(ways, policies) / STRONGEST;
    for (guint i = 0; i < question->proposals->len; i++) {
        const WpNewLink *link = &g_array_index(question->proposals, WpNewLink, i);
        WpPolicy policy = {ways->places[link->from->facts.id] - 1, ways->places[link->to->facts.id] - 1};
        g_array_append_val(policies, policy);
        WpHindrance hindrance =
            wp_hindrance_of(question->traffic, link->from, link->to, question->is_single_user);
        if (hindrance == WP_HINDRANCE_WRITTEN || hindrance == WP_HINDRANCE_PINNED)
            wp_way(ways, policy.from, policy.to)->pull = 0; /* it is there, so it adds nothing */
    }
    g_autoptr(WpSiteModel) model = wp_site_model_new(ways, question->traffic, policies, full_pull);
    g_autofree double *gains = g_new0(double, policies->len + 1);
    return search_links(&(Search){question, ways, policies, candidates, model, gains,
                                  .most_tries = WP_ADVISED_LINKS * candidates + PARTICLES * ROUNDS},
                        &baseline);
}

void wp_advice_free(WpAdvice *advice) {
    g_array_unref(advice->advised.links);
    g_array_unref(advice->baseline.links);
    g_array_unref(advice->proposed.links);
    g_array_unref(advice->goals);
    g_free(advice);
}
