#include <math.h>

#include "admin/api/fitting/fitting.h"
#include "admin/api/routes.h"
#include "admin/api/steering/control_orders.h"
#include "core/error.h"
#include "core/fit/grouping.h"
#include "core/fit/paths.h"
#include "store/following/held_out.h"
#include "store/owner/fits.h"

#define LISTED_MARKS 8
#define LISTED_LINKS 20

typedef enum {
    USEFUL,
    ONE_AUDIENCE,
    LISTS_WORSE,
    TOO_FEW,
} Verdict;

static json_t *list_marks(const WpApiCall *call, const WpGroups *groups, guint group) {
    g_autoptr(GArray) marks = wp_group_marks(groups, group, call->settings->rank.min_visitors);
    json_t *rows = json_array();
    for (guint i = 0; i < MIN(marks->len, LISTED_MARKS); i++) {
        const WpGroupMark *mark = &g_array_index(marks, WpGroupMark, i);
        json_array_append_new(rows,
                              json_pack("{so sI sf}", "page", wp_api_page_by_id(call, mark->page), "views",
                                        (json_int_t)llround(mark->arrivals), "lift", mark->lift));
    }
    return rows;
}

static json_t *list_links(const WpApiCall *call, const WpGroups *groups, guint group) {
    g_autoptr(GPtrArray) links = wp_group_links(groups, group);
    json_t *rows = json_array();
    for (guint i = 0; i < MIN(links->len, LISTED_LINKS); i++) {
        const WpGroupLink *link = links->pdata[i];
        json_array_append_new(rows, json_pack("{so so sI sf}", "from", wp_api_page_by_id(call, link->from),
                                              "to", wp_api_page_by_id(call, link->to), "clicks",
                                              (json_int_t)llroundf(link->clicks[group]), "lift",
                                              (double)link->lifts[group]));
    }
    return rows;
}

/* `groups` may be NULL. */
static json_t *list_groups(const WpApiCall *call, const WpGroups *groups) {
    json_t *rows = json_array();
    for (guint group = 0; groups && group < groups->count; group++)
        json_array_append_new(
            rows, json_pack("{sI sf so so}", "size", (json_int_t)llround(groups->sizes[group]), "share",
                            wp_membership_begin(groups).of[group], "pages", list_marks(call, groups, group),
                            "map", list_links(call, groups, group)));
    return rows;
}

static json_t *show_adopted(const WpApiCall *call, G_GNUC_UNUSED GError **error) {
    const WpMapSite *site = wp_api_chosen_site(call);
    const WpGroups *groups = site ? site->fit.groups : NULL;
    return json_pack("{sb so ss? so}", "has_site", site != NULL, "adopted_at",
                     groups ? wp_api_time(groups->adopted_at) : json_null(), "pages",
                     groups ? wp_visibility_name(groups->clearance) : NULL, "groups",
                     list_groups(call, groups));
}

static json_t *describe_foresight(const WpForesight *foresight) {
    static const char *const names[WP_FORESEE_WAYS] = {"shared", "sum", "lift", "groups"};
    json_t *ways = json_object();
    for (int way = 0; way < WP_FORESEE_WAYS; way++) {
        json_t *scores =
            json_pack("{sf sf}", "score", foresight->scores[way], "top_five", foresight->top_five[way]);
        if (way != WP_FORESEE_GROUPS)
            json_object_update_new(scores,
                                   json_pack("{sf sf}", "lead", foresight->leads[way].value, "standard_error",
                                             foresight->leads[way].margin / WP_Z_95));
        json_object_set_new(ways, names[way], scores);
    }
    return ways;
}

/* Foreseeing clicks is one thing, and the ten that readers get another. */
static Verdict try_serving(WpFitting *fitting, WpGroups *groups, const GPtrArray *paths, json_t *answer) {
    WpRankSettings blend = fitting->call->settings->rank;
    blend.method = WP_RANK_BLEND;
    WpTrial trial = wp_fitting_trial(fitting, paths, 75);
    trial.settings = &blend;
    g_autoptr(GArray) before = wp_trial_run(&trial);
    trial.watch = wp_stage_until(&fitting->stage, 100);
    fitting->site->fit.groups = groups;
    g_autoptr(GArray) after = wp_trial_run(&trial);
    fitting->site->fit.groups = NULL;
    WpScores gain = wp_outcomes_gain(before, after);
    json_object_set_new(answer, "served",
                        json_pack("{so so so}", "before", wp_api_scores(wp_outcomes_score(before)), "after",
                                  wp_api_scores(wp_outcomes_score(after)), "gain", wp_api_scores(gain)));
    return wp_groups_serve_worse(&gain) ? LISTS_WORSE : USEFUL;
}

static gboolean look(WpFitting *fitting, WpGroups **groups, Verdict *verdict, json_t *answer,
                     GError **error) {
    if (fitting->applies && fitting->call->settings->rank.method != WP_RANK_BLEND)
        return wp_refuse(error, "only the blend serves groups; set rank.method = blend");
    if (!wp_map_counts_repeats(fitting->call->map)) /* or one client could pass for an audience */
        wp_past_drop_repeats(fitting->past);
    fitting->visits = wp_past_count(fitting->past);
    guint learned = (guint)(fitting->visits * WP_LEARNING_SHARE);
    g_autoptr(GPtrArray) earlier = wp_past_paths(fitting->past, 0, learned);
    g_autoptr(GPtrArray) latest = wp_past_paths(fitting->past, learned, fitting->visits);
    g_autoptr(GPtrArray) later = wp_paths_sample(latest, WP_MOST_TESTED_CLICKS);
    json_object_set_new(answer, "visits", json_pack("{si si}", "learn", earlier->len, "test", later->len));
    *verdict = TOO_FEW;
    if (earlier->len + latest->len < WP_LEAST_FITTED_VISITS || earlier->len == 0)
        return TRUE;
    WpForesight foresight;
    *groups = wp_find_groups(earlier, later, fitting->seed, wp_stage_until(&fitting->stage, 50), &foresight);
    (*groups)->clearance = fitting->audience.clearance;
    json_object_update_new(answer, json_pack("{si so}", "groups_tried", (*groups)->count, "foresight",
                                             describe_foresight(&foresight)));
    *verdict = ONE_AUDIENCE;
    if ((*groups)->count == 1 || !wp_groups_foresee_better(&foresight))
        return TRUE;
    if (!wp_fitting_learn(fitting, learned, error))
        return FALSE;
    *verdict = try_serving(fitting, *groups, later, answer);
    return TRUE;
}

json_t *wp_api_find_groups(const WpApiCall *call, GError **error) {
    static const char *const verdicts[][2] = {
        [USEFUL] = {"useful", "The site has several audiences: knowing a reader's group foresees later "
                              "visits better than any shared map."},
        [ONE_AUDIENCE] = {"one_audience", "The site has one audience: groups foresee later visits no better "
                                          "than a shared map, beyond chance."},
        [LISTS_WORSE] = {"lists_worse", "Treat the site as having one audience: groups foresee clicks "
                                        "better, but their ten links would serve later visits worse."},
        [TOO_FEW] = {"too_few",
                     "There are too few visits to tell, so treat the site as having one audience. It "
                     "takes " G_STRINGIFY(WP_LEAST_FITTED_VISITS) " with a click, and mostly thousands."},
    };
    g_auto(WpFitting) fitting = {0};
    g_autoptr(WpGroups) groups = NULL;
    json_auto_t *answer = json_object();
    Verdict verdict = TOO_FEW;
    if (!wp_api_check_fields(call, (const char *const[]){"apply", "seed", NULL}, error) ||
        !wp_fitting_open(&fitting, call, call->period, error) ||
        !look(&fitting, &groups, &verdict, answer, error) || !wp_fitting_goes_on(&fitting, error))
        return NULL;
    const WpGroups *useful = verdict == USEFUL ? groups : NULL;
    gboolean withdraws =
        fitting.applies && !useful && verdict != TOO_FEW && wp_api_chosen_site(call)->fit.groups;
    gboolean stores = withdraws || (fitting.applies && useful);
    if (stores &&
        !wp_store_put_groups(call->store, fitting.audience.site, useful, g_get_real_time() / 1000, error))
        return NULL;
    json_t *whole = json_pack(
        "{sb ss ss sb sb ss so}", "useful", useful != NULL, "verdict", verdicts[verdict][0], "summary",
        verdicts[verdict][1], "applied", stores && !withdraws, "withdrawn", withdraws, "pages",
        wp_visibility_name(fitting.audience.clearance), "groups", list_groups(call, useful));
    json_object_update(whole, answer);
    return stores && call->proxy ? wp_api_once_in_effect(call, whole) : whole;
}

json_t *wp_api_reset_groups(const WpApiCall *call, GError **error) {
    const WpMapSite *site = wp_api_site_to_fit(call, error);
    if (!site || !wp_store_put_groups(call->store, site->id, NULL, 0, error))
        return NULL;
    json_t *answer = json_pack("{sb}", "reset", site->fit.groups != NULL);
    return call->proxy ? wp_api_once_in_effect(call, answer) : answer;
}

const WpApiRoute wp_api_group_routes[] = {
    {"GET", "groups", show_adopted},
    {WP_API_JOB, "jobs/groups", wp_api_find_groups},
    {"POST", "groups/reset", wp_api_reset_groups},
    {0},
};
