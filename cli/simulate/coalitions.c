#include <math.h>

#include "cli/simulate/coalitions/findings.h"
#include "cli/simulate/coalitions/own_maps.h"
#include "cli/simulate/experiment.h"
#include "core/error.h"

#define USUAL_AGENTS 50
#define USUAL_SIDE 100
#define MOST_WEIGHTS 4e6
#define MOST_WORK 1e11

typedef struct {
    char *maps_file;
    guint runs;
    WpSocietyRules rules;
    WpClustering clustering;
} Settings;

#define AT(field) offsetof(Settings, field)

static const WpParameter PARAMETERS[] = {
    {"maps", AT(maps_file), WP_TEXT("FILE"), NULL, "Your own cognitive maps; - is standard input"},
    {"runs", AT(runs), WP_WHOLE(1, 10000), "10", "Runs, each with and without adaptation"},
    {"agents", AT(rules.agents), WP_WHOLE(1, 2000), NULL, "Agents; by default 50, or one for each of --maps"},
    {"side", AT(rules.grid.side), WP_WHOLE(3, 2000), NULL,
     "Side of the grid; by default 100, or to suit --maps"},
    {"edges", AT(rules.grid.edges), WP_ONE_OF("wrap|walls"), "wrap", "Whether the grid is a torus"},
    {"cycles", AT(rules.cycles), WP_WHOLE(1, 1000000), "2000", "Cycles in a run"},
    {"nodes", AT(rules.nodes), WP_WHOLE(2, WP_MOST_MAP_NODES), "10", "Nodes in a random map"},
    {"policies", AT(rules.policies), WP_WHOLE(0, WP_MOST_MAP_NODES), "3", "Those that are actions"},
    {"utilities", AT(rules.utilities), WP_WHOLE(0, WP_MOST_MAP_NODES), "3",
     "Those that are desirable or not"},
    {"range", AT(rules.first_range), WP_REAL(0, 2), "0.25", "An agent's first range, as a share of the side"},
    {"least-range", AT(rules.least_range), WP_REAL(0, 2000), "2", "The least range, in cells"},
    {"shrinking", AT(rules.shrinking), WP_REAL(0, 1), "0.99", "Multiplies the range after a success"},
    {"tolerance", AT(rules.tolerance), WP_REAL(0, 1), "1e-6", "A fall in fitness that is still a success"},
    {"recency", AT(rules.recency), WP_REAL(0, 1), "0.1", "Share of the newest fitness in the average"},
    {"distrust", AT(rules.distrust), WP_REAL(0, 1), "0.5", "Multiplies a preference after a void meeting"},
    {"imitation", AT(rules.imitation), WP_ONE_OF("copy|swap"), "copy",
     "How a leader's kind of node is taken"},
    {"phi1", AT(rules.swarm.own_pull), WP_REAL(0, 100), "2", "Pull of an agent's own best weights"},
    {"phi2", AT(rules.swarm.leader_pull), WP_REAL(0, 100), "3", "Pull of its leader's weights"},
    {"inertia", AT(rules.swarm.first_inertia), WP_REAL(0, 10), "1.2", "The swarm's inertia at the start"},
    {"last-inertia", AT(rules.swarm.last_inertia), WP_REAL(0, 10), "0.4", "And at the end"},
    {"vmax", AT(rules.swarm.top_speed), WP_REAL(0, 100), "2", "The most that a weight moves in a cycle"},
    {"clusters", AT(clustering.clusters), WP_WHOLE(1, 100), "5", "K, for k-means"},
    {"kmeans-starts", AT(clustering.starts), WP_WHOLE(1, 100), "10", "Its starts"},
    {"kmeans-iterations", AT(clustering.iterations), WP_WHOLE(1, 100), "20", "Its iterations from each"},
    {0},
};

static guint most_policies(const WpMinds *maps) {
    guint most = 0;
    for (guint map = 0; map < maps->count; map++) {
        guint policies = 0;
        for (guint node = 0; node < maps->nodes; node++)
            policies += wp_mind_kinds(maps, map)[node] == WP_NODE_POLICY;
        most = MAX(most, policies);
    }
    return most;
}

/* With the user's maps, the grid gives each agent as much room as in the paper. */
static void complete(WpSocietyRules *rules, const WpMinds *maps) {
    rules->swarm.low = -1;
    rules->swarm.high = 1;
    rules->maps = maps;
    if (maps) {
        rules->nodes = maps->nodes;
        rules->policies = most_policies(maps);
        rules->utilities = 0;
    }
    if (!rules->agents)
        rules->agents = maps ? maps->count : USUAL_AGENTS;
    if (!rules->grid.side)
        rules->grid.side =
            maps ? (guint)round(USUAL_SIDE * sqrt((double)rules->agents / USUAL_AGENTS)) : USUAL_SIDE;
}

static gboolean check(const Settings *settings, GError **error) {
    const WpSocietyRules *rules = &settings->rules;
    const WpClustering *clustering = &settings->clustering;
    if (rules->policies + rules->utilities > rules->nodes)
        return wp_refuse(error, "--policies and --utilities come to %u of only %u nodes; raise --nodes",
                         rules->policies + rules->utilities, rules->nodes);
    if (rules->agents > rules->grid.side * rules->grid.side)
        return wp_refuse(error, "%u agents do not fit on a grid of side %u; raise --side", rules->agents,
                         rules->grid.side);
    if (rules->maps && rules->agents < rules->maps->count)
        return wp_refuse(error, "--agents is %u, too few for the %u maps; raise it or leave it out",
                         rules->agents, rules->maps->count);
    double weights = (double)rules->agents * rules->nodes * rules->nodes;
    double choosing = weights * MAX(rules->policies, 1);
    double agents = rules->agents;
    return wp_within_limit("--agents x nodes^2", weights, MOST_WEIGHTS, error) &&
           (!rules->maps || wp_within_limit("maps x --agents x nodes^2 x policies",
                                            rules->maps->count * choosing, MOST_WORK, error)) &&
           wp_within_limit("--runs x --cycles x --agents x (nodes^2 x policies + --agents)",
                           (choosing + agents * agents) * settings->runs * rules->cycles, MOST_WORK, error) &&
           wp_within_limit("--runs x --agents x --clusters x --kmeans-starts x --kmeans-iterations",
                           agents * settings->runs * clustering->clusters * clustering->starts *
                               clustering->iterations,
                           MOST_WORK / 10, error);
}

static gboolean run(WpSimulation *trial, GError **error) {
    Settings *settings = trial->settings;
    g_autoptr(WpNamedMaps) maps = settings->maps_file ? wp_read_maps(settings->maps_file, error) : NULL;
    if (settings->maps_file && !maps)
        return FALSE;
    complete(&settings->rules, maps ? maps->minds : NULL);
    if (!check(settings, error))
        return FALSE;
    g_autoptr(WpSocietyRuns) runs = wp_society_runs_new(&settings->rules, &settings->clustering,
                                                        settings->runs, trial->random, trial->watch);
    trial->result = json_object();
    json_t *formed[WP_SOCIETY_ARMS] = {NULL};
    if (maps)
        json_object_set_new(trial->result, "maps", wp_describe_maps(trial->figures, maps));
    for (WpSocietyArm arm = 0; maps && arm < WP_SOCIETY_ARMS; arm++)
        formed[arm] = wp_describe_coalitions(trial->figures, maps, runs, arm);
    if (settings->rules.agents <= settings->clustering.clusters)
        wp_figures_note(trial->figures, "With no more agents than --clusters, each is a cluster of its own, "
                                        "and the measures of clusters below say nothing.");
    wp_describe_runs(trial->figures, runs, trial->result);
    for (WpSocietyArm arm = 0; maps && arm < WP_SOCIETY_ARMS; arm++)
        json_object_update_new(json_object_get(trial->result, wp_society_arm_keys[arm]), formed[arm]);
    return TRUE;
}

const WpExperiment wp_coalitions_experiment = {
    .name = "coalitions",
    .title = "Coalitions of cognitive agents",
    .summary = "Agents on a grid pool cognitive maps and gather, with and without adapting them.",
    .details =
        "--maps reads CSV or TSV. A row gives an edge's weight from -1 to 1 or, with \"to\" empty, a node's\n"
        "kind: concept (the default), policy, desirable or undesirable.\n\n"
        "  map,from,to,value\n"
        "  Farm,irrigate,,policy\n"
        "  Farm,harvest,,desirable\n"
        "  Farm,irrigate,harvest,0.8\n",
    .parameters = PARAMETERS,
    .settings_size = sizeof(Settings),
    .run = run,
};
