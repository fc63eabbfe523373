#include "lab/society.h"

#include <math.h>
#include <string.h>

#include "lab/statistics.h"

WpFcms *wp_fcms_new(guint count, guint nodes) {
    gsize edges = (gsize)nodes * (nodes - 1);
    WpFcms *fcms = g_new(WpFcms, 1);
    *fcms = (WpFcms){.count = count,
                     .nodes = nodes,
                     .edges = edges,
                     .kinds = g_new0(WpNodeKind, (gsize)count * nodes),
                     .weights = g_new0(double, count *edges),
                     .first_edge = g_new0(guint32, nodes + 1),
                     .causes = g_new0(guint32, edges)};
    guint32 edge = 0;
    for (guint effect = 0; effect < nodes; effect++) {
        for (guint cause = 0; cause < nodes; cause++)
            if (cause != effect)
                fcms->causes[edge++] = cause;
        fcms->first_edge[effect + 1] = edge;
    }
    return fcms;
}

void wp_fcms_free(WpFcms *fcms) {
    g_free(fcms->kinds);
    g_free(fcms->weights);
    g_free(fcms->first_edge);
    g_free(fcms->causes);
    g_free(fcms);
}

/* Both have the same nodes. */
static void copy_fcm(WpFcms *to, guint index, const WpFcms *from, guint original) {
    memcpy(wp_fcm_kinds(to, index), wp_fcm_kinds(from, original), from->nodes * sizeof *from->kinds);
    memcpy(wp_fcm_weights(to, index), wp_fcm_weights(from, original), from->edges * sizeof *from->weights);
}

static WpCognitiveMap map_of(const WpFcms *fcms, guint index, const double *weights) {
    return (WpCognitiveMap){fcms->nodes, wp_fcm_kinds(fcms, index), fcms->first_edge, fcms->causes, weights};
}

WpSettling wp_fcm_choose(const WpFcms *fcms, guint index, guint partner, double *state) {
    g_autofree double *mean = g_memdup2(wp_fcm_weights(fcms, index), fcms->edges * sizeof *mean);
    wp_average_in(mean, wp_fcm_weights(fcms, partner), fcms->edges, 2);
    for (guint node = 0; node < fcms->nodes; node++)
        state[node] = WP_UNKNOWN_ACTIVATION;
    WpCognitiveMap map = map_of(fcms, index, mean);
    return wp_cognitive_choose(&map, state);
}

WpEnding wp_fcm_try(const WpFcms *fcms, guint index, int policy, double *state, WpSettling *outcome) {
    WpCognitiveMap map = map_of(fcms, index, wp_fcm_weights(fcms, index));
    for (guint node = 0; node < fcms->nodes; node++)
        state[node] = map.kinds[node] == WP_NODE_POLICY ? (int)node == policy : WP_UNKNOWN_ACTIVATION;
    WpEnding ending = wp_cognitive_ending(&map, state);
    *outcome = wp_cognitive_settle(&map, state);
    outcome->policy = policy;
    return ending;
}

#define LEAST_PREFERENCE 1e-6
#define LEAST_STRENGTH 0.01
#define ADJACENT_CELLS 8

static guint8 *cell_at(const WpSociety *society, WpPoint spot) {
    return &society->is_taken[(gsize)spot.y * society->rules->grid.side + (gsize)spot.x];
}

static void invent_map(WpSociety *society, guint self) {
    const WpSocietyRules *rules = society->rules;
    g_autofree guint *order = g_new0(guint, rules->nodes);
    wp_pick_order(society->random, order, rules->nodes);
    WpNodeKind *kinds = wp_fcm_kinds(society->fcms, self);
    for (guint i = 0; i < rules->policies + rules->utilities; i++)
        kinds[order[i]] = i < rules->policies               ? WP_NODE_POLICY
                          : g_rand_boolean(society->random) ? WP_NODE_DESIRABLE
                                                            : WP_NODE_UNDESIRABLE;
    double *weights = wp_fcm_weights(society->fcms, self);
    for (gsize edge = 0; edge < society->fcms->edges; edge++)
        weights[edge] = g_rand_double_range(society->random, -1, 1);
}

static void add_agent(WpSociety *society, guint self) {
    const WpSocietyRules *rules = society->rules;
    WpPoint *spot = &society->spots[self];
    do {
        spot->x = wp_pick(society->random, rules->grid.side);
        spot->y = wp_pick(society->random, rules->grid.side);
    } while (*cell_at(society, *spot));
    *cell_at(society, *spot) = TRUE;
    if (rules->maps)
        copy_fcm(society->fcms, self, rules->maps, self % rules->maps->count);
    else
        invent_map(society, self);

    gsize edges = society->fcms->edges;
    WpSocialAgent *agent = &society->agents[self];
    *agent = (WpSocialAgent){
        .range = rules->first_range * rules->grid.side,
        .activations = g_new0(double, rules->nodes),
        .preferences = g_new0(double, rules->agents),
        .velocity = g_new0(double, edges),
        .best_weights = g_memdup2(wp_fcm_weights(society->fcms, self), edges * sizeof(double)),
        .neighbours = g_new0(guint, rules->agents),
    };
    for (guint other = 0; other < rules->agents; other++)
        agent->preferences[other] = g_rand_double(society->random);
    WpSettling alone = wp_fcm_choose(society->fcms, self, self, agent->activations);
    agent->fitness = agent->average_fitness = agent->best_fitness = isnan(alone.fitness) ? 0 : alone.fitness;
    agent->policy = isnan(alone.fitness) ? -1 : alone.policy;
}

WpSociety *wp_society_new(const WpSocietyRules *rules, guint32 seed) {
    WpSociety *society = g_new(WpSociety, 1);
    *society = (WpSociety){.rules = rules,
                           .random = g_rand_new_with_seed(seed),
                           .agents = g_new0(WpSocialAgent, rules->agents),
                           .spots = g_new0(WpPoint, rules->agents),
                           .fcms = wp_fcms_new(rules->agents, rules->nodes),
                           .snapshot = wp_fcms_new(rules->agents, rules->nodes),
                           .is_taken = g_new0(guint8, (gsize)rules->grid.side * rules->grid.side)};
    for (guint self = 0; self < rules->agents; self++)
        add_agent(society, self);
    return society;
}

void wp_society_free(WpSociety *society) {
    for (WpSocialAgent *agent = society->agents; agent < society->agents + society->rules->agents; agent++) {
        g_free(agent->activations);
        g_free(agent->preferences);
        g_free(agent->velocity);
        g_free(agent->best_weights);
        g_free(agent->neighbours);
    }
    g_rand_free(society->random);
    g_free(society->agents);
    g_free(society->spots);
    wp_fcms_free(society->fcms);
    wp_fcms_free(society->snapshot);
    g_free(society->is_taken);
    g_free(society);
}

static gboolean sees(const WpSociety *society, guint self, guint other) {
    double range = society->agents[self].range;
    return other != self && wp_squared_distance(&society->rules->grid, society->spots[self],
                                                society->spots[other]) <= range * range;
}

static gboolean find_partner(WpSociety *society, guint self) {
    WpSocialAgent *agent = &society->agents[self];
    g_autofree double *appeal = g_new(double, society->rules->agents);
    agent->neighbour_count = 0;
    for (guint other = 0; other < society->rules->agents; other++) {
        if (!sees(society, self, other))
            continue;
        appeal[agent->neighbour_count] = agent->preferences[other] + LEAST_PREFERENCE;
        agent->neighbours[agent->neighbour_count++] = other;
    }
    if (agent->neighbour_count)
        agent->partner = agent->neighbours[wp_pick_weighted(society->random, appeal, agent->neighbour_count)];
    return agent->neighbour_count > 0;
}

static WpMeeting meet(WpSociety *society, guint self) {
    const WpSocietyRules *rules = society->rules;
    WpSocialAgent *agent = &society->agents[self];
    g_autofree double *state = g_new(double, rules->nodes);
    WpSettling outcome = wp_fcm_choose(society->fcms, self, agent->partner, state);
    if (isnan(outcome.fitness)) {
        agent->preferences[agent->partner] *= rules->distrust;
        return WP_MEETING_VOID;
    }
    gboolean is_success = outcome.fitness >= agent->fitness - rules->tolerance;
    agent->fitness = agent->preferences[agent->partner] = outcome.fitness;
    agent->policy = outcome.policy;
    agent->average_fitness += rules->recency * (outcome.fitness - agent->average_fitness);
    memcpy(agent->activations, state, rules->nodes * sizeof *state);
    if (outcome.fitness > agent->best_fitness) {
        agent->best_fitness = outcome.fitness;
        memcpy(agent->best_weights, wp_fcm_weights(society->fcms, self),
               society->fcms->edges * sizeof(double));
    }
    return is_success ? WP_MEETING_SUCCESS : WP_MEETING_FAILURE;
}

static guint leader_of(const WpSociety *society, guint self) {
    const WpSocialAgent *agent = &society->agents[self];
    guint leader = self;
    for (guint i = 0; i < agent->neighbour_count; i++)
        if (society->agents[agent->neighbours[i]].average_fitness > society->agents[leader].average_fitness)
            leader = agent->neighbours[i];
    return leader;
}

/* How strongly `holder` has this node, times how common its kind of it is around `self`. */
static double support_for(const WpSociety *society, guint self, guint holder, guint node) {
    const WpSocialAgent *agent = &society->agents[self];
    WpNodeKind kind = wp_fcm_kinds(society->snapshot, holder)[node];
    guint count = wp_fcm_kinds(society->snapshot, self)[node] == kind;
    for (guint i = 0; i < agent->neighbour_count; i++)
        count += wp_fcm_kinds(society->snapshot, agent->neighbours[i])[node] == kind;
    return (society->agents[holder].activations[node] + LEAST_STRENGTH) * count;
}

/* Takes the kind from any node on which the two differ as well. */
static void swap_kind_in(WpSociety *society, WpNodeKind *own, const WpNodeKind *model, guint node) {
    guint found = 0;
    guint donor = node;
    for (guint other = 0; other < society->rules->nodes; other++)
        if (own[other] == model[node] && own[other] != model[other] && wp_pick(society->random, ++found) == 0)
            donor = other;
    WpNodeKind taken = own[donor];
    own[donor] = own[node];
    own[node] = taken;
}

static void adapt(WpSociety *society, guint self) {
    const WpSocietyRules *rules = society->rules;
    guint leader = leader_of(society, self);
    WpNodeKind *own = wp_fcm_kinds(society->fcms, self);
    const WpNodeKind *model = wp_fcm_kinds(society->snapshot, leader);
    for (guint node = 0; node < rules->nodes; node++) {
        if (own[node] == model[node])
            continue;
        double theirs = support_for(society, self, leader, node);
        if (g_rand_double(society->random) * (theirs + support_for(society, self, self, node)) >= theirs)
            continue;
        if (rules->imitation == WP_IMITATE_BY_SWAP)
            swap_kind_in(society, own, model, node);
        else
            own[node] = model[node];
    }
    const WpSocialAgent *agent = &society->agents[self];
    const WpParticle particle = {wp_fcm_weights(society->fcms, self), agent->velocity, agent->best_weights,
                                 wp_fcm_weights(society->snapshot, leader), society->fcms->edges};
    wp_swarm_move(&rules->swarm, (double)society->cycle / rules->cycles, &particle, society->random);
}

static guint free_cells_around(const WpSociety *society, WpPoint here, WpPoint cells[ADJACENT_CELLS]) {
    static const WpPoint steps[ADJACENT_CELLS] = {{-1, -1}, {0, -1}, {1, -1}, {-1, 0},
                                                  {1, 0},   {-1, 1}, {0, 1},  {1, 1}};
    const WpGrid *grid = &society->rules->grid;
    guint count = 0;
    for (int i = 0; i < ADJACENT_CELLS; i++) {
        WpPoint beside = {here.x + steps[i].x, here.y + steps[i].y};
        WpPoint cell = wp_grid_wrapped(grid, beside);
        gboolean is_reachable = grid->edges == WP_EDGES_WRAP || (cell.x == beside.x && cell.y == beside.y);
        if (is_reachable && !*cell_at(society, cell))
            cells[count++] = cell;
    }
    return count;
}

static WpPoint destination_of(const WpSociety *society, guint self) {
    const WpSocialAgent *agent = &society->agents[self];
    WpPoint here = society->spots[self];
    WpPoint cells[ADJACENT_CELLS];
    guint count = agent->meeting == WP_MEETING_VOID ? 0 : free_cells_around(society, here, cells);
    if (count == 0)
        return here;
    if (agent->meeting == WP_MEETING_NONE)
        return cells[wp_pick(society->random, count)];
    const WpGrid *grid = &society->rules->grid;
    WpPoint partner = society->spots[agent->partner];
    double gains[ADJACENT_CELLS] = {0};
    for (guint i = 0; i < count; i++) {
        double nearer =
            wp_squared_distance(grid, here, partner) - wp_squared_distance(grid, cells[i], partner);
        gains[i] = agent->meeting == WP_MEETING_SUCCESS ? nearer : -nearer;
    }
    guint best = wp_pick_heaviest(society->random, gains, count);
    return gains[best] > 0 ? cells[best] : here;
}

static void move(WpSociety *society, guint self) {
    WpSocialAgent *agent = &society->agents[self];
    WpPoint destination = destination_of(society, self);
    *cell_at(society, society->spots[self]) = FALSE;
    *cell_at(society, society->spots[self] = destination) = TRUE;
    if (agent->meeting == WP_MEETING_SUCCESS)
        agent->range = MAX(society->rules->least_range, society->rules->shrinking * agent->range);
}

void wp_society_cycle(WpSociety *society, gboolean adapts) {
    guint count = society->rules->agents;
    society->cycle++;
    for (guint self = 0; self < count; self++)
        society->agents[self].meeting = find_partner(society, self) ? meet(society, self) : WP_MEETING_NONE;
    for (guint self = 0; adapts && self < count; self++)
        copy_fcm(society->snapshot, self, society->fcms, self);
    for (guint self = 0; adapts && self < count; self++)
        adapt(society, self);
    g_autofree guint *order = g_new0(guint, count);
    wp_pick_order(society->random, order, count);
    for (guint turn = 0; turn < count; turn++)
        move(society, order[turn]);
}

/* Marks all that are joined to `founder` with its number, and gives how many they are. */
static guint gather(const WpSociety *society, guint founder, int *founder_of) {
    g_autofree guint *members = g_new0(guint, society->rules->agents + 1);
    founder_of[members[0] = founder] = (int)founder;
    guint size = 1;
    for (guint done = 0; done < size; done++)
        for (guint other = 0; other < society->rules->agents; other++)
            if (founder_of[other] < 0 &&
                (sees(society, members[done], other) || sees(society, other, members[done])))
                founder_of[members[size++] = other] = (int)founder;
    return size;
}

guint wp_society_coalitions(const WpSociety *society, int *coalition_of) {
    guint agents = society->rules->agents;
    g_autofree int *founder_of = g_new0(int, agents);
    g_autofree guint *sizes = g_new0(guint, agents);
    for (guint self = 0; self < agents; self++)
        founder_of[self] = coalition_of[self] = -1;
    for (guint self = 0; self < agents; self++)
        sizes[self] = founder_of[self] < 0 ? gather(society, self, founder_of) : 0;
    guint count = 0;
    for (guint size = agents; size >= 2; size--)
        for (guint founder = 0; founder < agents; founder++)
            if (sizes[founder] == size)
                coalition_of[founder] = (int)count++;
    for (guint self = 0; self < agents; self++)
        coalition_of[self] = coalition_of[founder_of[self]];
    return count;
}
