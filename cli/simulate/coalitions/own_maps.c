#include "cli/simulate/coalitions/own_maps.h"

#include <math.h>

static const char *const ENDINGS[] = {
    [WP_ENDING_SETTLED] = "settled", [WP_ENDING_CYCLE] = "cycle", [WP_ENDING_CHAOS] = "chaos"};

static const char *const ARM_WORDS[WP_SOCIETY_ARMS] = {"when maps adapt", "when maps stay as written"};

/* NULL for none. */
static const char *name_at(const GPtrArray *names, int index) {
    return index < 0 ? NULL : names->pdata[index];
}

static const char *action_of(const WpNamedMaps *maps, WpSettling outcome) {
    return isnan(outcome.fitness) ? NULL : name_at(maps->node_names, outcome.policy);
}

static void add_name(WpFigure *table, const char *name) {
    wp_cell_text(table, name ? name : "-");
}

static json_t *activations_of(const WpNamedMaps *maps, const double *state) {
    json_t *activations = json_object();
    for (guint node = 0; node < maps->minds->nodes; node++)
        json_object_set_new(activations, maps->node_names->pdata[node], json_real(state[node]));
    return activations;
}

/* `ending` gets that of the first action that does not settle. */
static json_t *try_actions(WpFigure *table, const WpNamedMaps *maps, guint map, WpEnding *ending) {
    g_autofree double *state = g_new0(double, maps->minds->nodes);
    WpSettling outcome;
    json_t *actions = json_array();
    *ending = WP_ENDING_SETTLED;
    for (guint node = 0; node < maps->minds->nodes; node++) {
        if (wp_mind_kinds(maps->minds, map)[node] != WP_NODE_POLICY)
            continue;
        WpEnding own = wp_mind_try(maps->minds, map, (int)node, state, &outcome);
        *ending = *ending == WP_ENDING_SETTLED ? own : *ending;
        wp_cell_text(table, maps->map_names->pdata[map]);
        wp_cell_text(table, maps->node_names->pdata[node]);
        wp_cell_text(table, ENDINGS[own]);
        wp_cell_number(table, outcome.steps, 0);
        wp_cell_number(table, outcome.fitness, 4);
        json_array_append_new(actions, json_pack("{ss ss si so}", "action", maps->node_names->pdata[node],
                                                 "outcome", ENDINGS[own], "steps", outcome.steps, "fitness",
                                                 wp_json_number(outcome.fitness)));
    }
    if (json_array_size(actions) == 0)
        *ending = wp_mind_try(maps->minds, map, -1, state, &outcome);
    return actions;
}

/* Adds the best partner's three cells to the table. */
static json_t *try_partners(WpFigure *table, const WpNamedMaps *maps, guint map) {
    g_autofree double *state = g_new0(double, maps->minds->nodes);
    json_t *partners = json_array();
    WpSettling best = {.fitness = NAN};
    int best_partner = -1;
    for (guint partner = 0; partner < maps->minds->count; partner++) {
        if (partner == map)
            continue;
        WpSettling outcome = wp_mind_choose(maps->minds, map, partner, state);
        if (outcome.fitness > (best_partner < 0 ? -1 : best.fitness)) {
            best = outcome;
            best_partner = (int)partner;
        }
        json_array_append_new(partners, json_pack("{ss ss? so}", "map", maps->map_names->pdata[partner],
                                                  "action", action_of(maps, outcome), "fitness",
                                                  wp_json_number(outcome.fitness)));
    }
    add_name(table, name_at(maps->map_names, best_partner));
    add_name(table, action_of(maps, best));
    wp_cell_number(table, best.fitness, 4);
    return partners;
}

static void warn_if_aimless(WpFigures *figures, const WpNamedMaps *maps, guint map) {
    for (guint node = 0; node < maps->minds->nodes; node++)
        if (wp_mind_kinds(maps->minds, map)[node] == WP_NODE_DESIRABLE)
            return;
    wp_figures_note(figures, "\"%s\" calls no node desirable, so its fitness can only be 0.",
                    name_at(maps->map_names, (int)map));
}

static gboolean is_linked(const WpMinds *minds, guint node) {
    for (guint map = 0; map < minds->count; map++)
        for (guint other = 0; other < minds->nodes; other++)
            if (other != node && (*wp_mind_weight(minds, map, node, other) != 0 ||
                                  *wp_mind_weight(minds, map, other, node) != 0))
                return TRUE;
    return FALSE;
}

json_t *wp_describe_maps(WpFigures *figures, const WpNamedMaps *maps) {
    WpFigure *outcomes =
        wp_figures_table(figures, "Each map's outcome",
                         "The best partner is the map whose average with this one is fittest, by this one's "
                         "kinds of node. A map has "
                         "no fitness if any of its actions does not settle.",
                         (const char *[]){"Map", "Outcome", "Action", "Fitness", "Best partner",
                                          "Joint action", "Joint fitness", NULL});
    WpFigure *tries = wp_figures_table(
        figures, "Each action", NULL, (const char *[]){"Map", "Action", "Outcome", "Steps", "Fitness", NULL});
    g_autofree double *state = g_new0(double, maps->minds->nodes);
    json_t *described = json_array();
    for (guint map = 0; map < maps->minds->count; map++) {
        WpEnding ending;
        json_t *actions = try_actions(tries, maps, map, &ending);
        WpSettling outcome = wp_mind_choose(maps->minds, map, map, state);
        wp_cell_text(outcomes, maps->map_names->pdata[map]);
        wp_cell_text(outcomes, ENDINGS[ending]);
        add_name(outcomes, action_of(maps, outcome));
        wp_cell_number(outcomes, outcome.fitness, 4);
        json_array_append_new(described,
                              json_pack("{ss ss ss? so so? so so}", "name", maps->map_names->pdata[map],
                                        "outcome", ENDINGS[ending], "action", action_of(maps, outcome),
                                        "fitness", wp_json_number(outcome.fitness), "activations",
                                        ending == WP_ENDING_SETTLED ? activations_of(maps, state) : NULL,
                                        "actions", actions, "partners", try_partners(outcomes, maps, map)));
        warn_if_aimless(figures, maps, map);
    }
    for (guint node = 0; node < maps->minds->nodes; node++)
        if (!is_linked(maps->minds, node))
            wp_figures_note(figures, "No map has an edge to or from \"%s\"; is it misspelt?",
                            name_at(maps->node_names, (int)node));
    return described;
}

/* -1 if all are 0. */
static int commonest(const guint *counts, guint length) {
    int most = -1;
    for (guint i = 0; i < length; i++)
        most = counts[i] > (most < 0 ? 0 : counts[most]) ? (int)i : most;
    return most;
}

/* Such as "X (3), Y". `counts` is by map. */
static json_t *list_members(GString *text, const WpNamedMaps *maps, const guint *counts) {
    json_t *members = json_object();
    for (guint map = 0; map < maps->minds->count; map++) {
        if (!counts[map])
            continue;
        g_string_append_printf(text, "%s%s", text->len ? ", " : "", name_at(maps->map_names, (int)map));
        if (counts[map] > 1)
            g_string_append_printf(text, " (%u)", counts[map]);
        json_object_set_new(members, maps->map_names->pdata[map], json_integer(counts[map]));
    }
    return members;
}

static json_t *describe_coalition(WpFigure *table, const WpNamedMaps *maps, const WpSociety *society,
                                  const int *coalition_of, int coalition) {
    g_autofree guint *counts = g_new0(guint, maps->minds->count);
    g_autofree guint *votes = g_new0(guint, maps->minds->nodes);
    WpSample fitness = {0};
    for (guint i = 0; i < society->rules->agents; i++) {
        if (coalition_of[i] != coalition)
            continue;
        counts[i % maps->minds->count]++;
        wp_sample_add(&fitness, society->agents[i].fitness);
        if (society->agents[i].policy >= 0)
            votes[society->agents[i].policy]++;
    }
    if (!fitness.count)
        return NULL;
    g_autoptr(GString) text = g_string_new("");
    json_t *members = list_members(text, maps, counts);
    const char *action =
        coalition < 0 ? NULL : name_at(maps->node_names, commonest(votes, maps->minds->nodes));
    g_autofree char *label = coalition < 0 ? g_strdup("alone") : g_strdup_printf("%d", coalition + 1);
    wp_cell_text(table, label);
    wp_cell_number(table, fitness.count, 0);
    wp_cell_number(table, fitness.mean, 4);
    add_name(table, action);
    wp_cell_text(table, text->str);
    return json_pack("{si so ss? sf}", "size", fitness.count, "members", members, "action", action, "fitness",
                     fitness.mean);
}

static json_t *describe_companions(WpFigures *figures, const WpNamedMaps *maps, const WpSocietyRuns *runs,
                                   WpSocietyArm arm) {
    g_autofree char *title = g_strconcat("Who ends with whom, ", ARM_WORDS[arm], NULL);
    WpFigure *table = wp_figures_table(figures, title, NULL,
                                       (const char *[]){"Map", "Most often with", "Share of runs", NULL});
    guint count = maps->minds->count;
    json_t *all = json_object();
    for (guint map = 0; map < count; map++) {
        g_autofree guint *together =
            g_memdup2(runs->together[arm] + (gsize)map * count, count * sizeof *together);
        together[map] = 0;
        json_t *shares = json_object();
        for (guint other = 0; other < count; other++)
            if (other != map)
                json_object_set_new(shares, maps->map_names->pdata[other],
                                    json_real((double)together[other] / runs->count));
        json_object_set_new(all, maps->map_names->pdata[map], shares);
        int closest = commonest(together, count);
        wp_cell_text(table, maps->map_names->pdata[map]);
        add_name(table, name_at(maps->map_names, closest));
        wp_cell_percent(table, closest < 0 ? NAN : (double)together[closest] / runs->count);
    }
    return all;
}

json_t *wp_describe_coalitions(WpFigures *figures, const WpNamedMaps *maps, const WpSocietyRuns *runs,
                               WpSocietyArm arm) {
    const WpSociety *society = runs->first[arm];
    g_autofree char *title = g_strconcat("Coalitions in the first run, ", ARM_WORDS[arm], NULL);
    g_autofree int *coalition_of = g_new0(int, society->rules->agents);
    guint count = wp_society_coalitions(society, coalition_of);
    WpFigure *table = wp_figures_table(figures, title,
                                       "Who meets whom is partly chance; the next table counts all the runs.",
                                       (const char *[]){"Coalition", "Agents", "Fitness", "Commonest action",
                                                        "Maps that they began with", NULL});
    json_t *coalitions = json_array();
    for (guint i = 0; i < count; i++)
        json_array_append_new(coalitions, describe_coalition(table, maps, society, coalition_of, (int)i));
    json_auto_t *alone = describe_coalition(table, maps, society, coalition_of, -1);
    return json_pack("{so so so}", "coalitions", coalitions, "together",
                     describe_companions(figures, maps, runs, arm), "alone",
                     alone ? json_incref(json_object_get(alone, "members")) : json_object());
}
