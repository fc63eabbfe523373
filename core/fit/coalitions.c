#include "core/fit/coalitions.h"

#include <math.h>
#include <string.h>

#include "core/collective/swarm.h"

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
        for (const WpMate *mate = page->mates; mate < page->mates + page->mate_count; mate++)
            if (mate->page <= crowd->dimensions)
                agent->trail[mate->page - 1] += mate->chance;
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

guint wp_form_coalitions(const WpCorpus *corpus, guint32 seed, const WpWatch *watch,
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
