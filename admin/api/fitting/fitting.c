#include "admin/api/fitting/fitting.h"

#include "admin/api/steering/control_orders.h"
#include "core/error.h"

const WpMapSite *wp_api_site_to_fit(const WpApiCall *call, GError **error) {
    const WpMapSite *site = wp_api_chosen_site(call);
    if (!site && g_hash_table_size(call->map->origins) == 0)
        g_set_error(error, WP_ERROR, WP_ERROR_FAILED,
                    "the store holds no visits yet; serve the site, or import its logs");
    else if (!site)
        g_set_error(error, WP_ERROR, WP_ERROR_USAGE,
                    "the store holds several sites; choose one, as with --site");
    return site;
}

gboolean wp_api_read_switch(const WpApiCall *call, const char *name, gboolean *value, GError **error) {
    const json_t *field = json_object_get(call->body, name);
    *value = json_is_true(field);
    return !field || json_is_boolean(field) || wp_refuse(error, "%s: give true or false", name);
}

static WpAudience main_audience(const WpMapSite *site, const WpSettings *settings) {
    WpVisibility clearance = settings->privacy.single_user ? WP_VISIBILITY_UNLISTED : WP_VISIBILITY_PUBLIC;
    while (2 * wp_map_site_arrivals(site, clearance) < wp_map_site_arrivals(site, WP_VISIBILITY_UNLISTED))
        clearance++;
    return (WpAudience){.clearance = clearance, .site = site->id};
}

gboolean wp_fitting_open(WpFitting *fitting, const WpApiCall *call, WpPeriod days, GError **error) {
    *fitting = (WpFitting){.call = call, .stage.whole = call->watch};
    json_int_t seed = 1;
    if (!wp_api_read_number(call, "seed", 0, G_MAXUINT32, &seed, error) ||
        !wp_api_read_switch(call, "apply", &fitting->applies, error))
        return FALSE;
    fitting->seed = (guint32)seed;
    const WpMapSite *site = wp_api_site_to_fit(call, error);
    if (!site)
        return FALSE;
    wp_stage_until(&fitting->stage, 2);
    fitting->audience = main_audience(site, call->settings);
    fitting->past =
        wp_past_read(call->store, wp_settings_follow_plan(call->settings), days, &fitting->audience, error);
    fitting->visits = fitting->past ? wp_past_count(fitting->past) : 0;
    return fitting->past != NULL;
}

void wp_fitting_close(WpFitting *fitting) {
    g_clear_pointer(&fitting->follower, wp_follower_free);
    g_clear_pointer(&fitting->past, wp_past_free);
}

gboolean wp_fitting_goes_on(const WpFitting *fitting, GError **error) {
    return !wp_stage_is_stopped(&fitting->stage) || wp_fail(error, "it was stopped");
}

gboolean wp_fitting_learn(WpFitting *fitting, guint visits, GError **error) {
    g_clear_pointer(&fitting->follower, wp_follower_free);
    if (!wp_fitting_goes_on(fitting, error) ||
        !(fitting->follower = wp_past_learn(fitting->past, visits, &fitting->map, error)))
        return FALSE;
    fitting->site = wp_map_site(fitting->map, fitting->audience.site);
    return fitting->site || wp_fail(error, "the site has been forgotten meanwhile");
}

WpTrial wp_fitting_trial(WpFitting *fitting, const GPtrArray *paths, guint until_percent) {
    return (WpTrial){fitting->map, &fitting->call->settings->rank, fitting->audience, paths,
                     wp_stage_until(&fitting->stage, until_percent)};
}

static json_t *interval_json(WpEstimate estimate) {
    return json_pack("[ff]", estimate.value - estimate.margin, estimate.value + estimate.margin);
}

json_t *wp_api_scores(WpScores scores) {
    return json_pack("{sf sf sf s{so so so}}", "clicks_saved", scores.clicks_saved.value, "next",
                     scores.next.value, "shortcut", scores.shortcut.value, "intervals", "clicks_saved",
                     interval_json(scores.clicks_saved), "next", interval_json(scores.next), "shortcut",
                     interval_json(scores.shortcut));
}
