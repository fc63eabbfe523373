/* core/experiments/coalitions/society.h: Abramson's agents, who pool their cognitive maps in pairs, and walk
 * towards partners with whom they did well. docs/experiments.md has the steps of a cycle.
 * Ownership: the rules outlive the society. */
#pragma once
#include "core/collective/swarm.h"
#include "core/experiments/coalitions/grid.h"
#include "core/experiments/coalitions/minds.h"

/* How an agent takes its leader's kind of a node. */
typedef enum {
    WP_IMITATE_BY_COPY,
    WP_IMITATE_BY_SWAP, /* it exchanges two of its own, so it keeps as many of each kind */
} WpImitation;

typedef struct {
    WpGrid grid; /* it has a cell for each agent */
    guint agents, cycles;
    const WpMinds *maps;              /* dealt to the agents in turn; NULL for random ones */
    guint nodes, policies, utilities; /* of each map; the last two are for random ones */
    double first_range;               /* as a share of the side */
    double least_range;               /* in cells */
    double shrinking;                 /* multiplies the range after a success */
    double tolerance;                 /* a fall in fitness of this much is still a success */
    double recency;                   /* the newest fitness's share in the running average */
    double distrust;                  /* multiplies the preference for a partner whose map gave no outcome */
    WpImitation imitation;
    WpSwarmRules swarm;
} WpSocietyRules;

typedef enum {
    WP_MEETING_NONE,
    WP_MEETING_VOID,
    WP_MEETING_SUCCESS,
    WP_MEETING_FAILURE,
} WpMeeting;

typedef struct {
    double range;
    double fitness, average_fitness, best_fitness; /* the first is the latest */
    int policy;                                    /* the latest chosen, or -1 */
    guint partner;
    WpMeeting meeting;
    double *activations, *preferences, *velocity, *best_weights;
    guint *neighbours, neighbour_count;
} WpSocialAgent;

/* Read-only outside. */
typedef struct {
    const WpSocietyRules *rules;
    GRand *random;
    guint cycle; /* how many are done */
    WpSocialAgent *agents;
    WpPoint *spots;
    WpMinds *minds, *snapshot;
    guint8 *is_taken; /* by cell */
} WpSociety;

WpSociety *wp_society_new(const WpSocietyRules *rules, guint32 seed);
void wp_society_free(WpSociety *society);

/* The baseline does not adapt: its agents' maps never change. */
void wp_society_cycle(WpSociety *society, gboolean adapts);

/* A coalition is two or more agents joined by a chain of neighbours. Numbers them from 0, the largest first,
 * with -1 for an agent alone, and gives how many there are. */
guint wp_society_coalitions(const WpSociety *society, int *coalition_of);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpSociety, wp_society_free)
