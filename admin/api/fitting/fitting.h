/* admin/api/fitting/fitting.h: tuning and groups, for their commands, and what the two share.
 * docs/tuning.md and docs/groups.md have the options and answers. */
#pragma once
#include "admin/api/call.h"
#include "core/fit/stage.h"
#include "core/rank/evaluation.h"
#include "store/following/past.h"

json_t *wp_api_tune(const WpApiCall *call, GError **error);
json_t *wp_api_reset_tuning(const WpApiCall *call, GError **error);
json_t *wp_api_find_groups(const WpApiCall *call, GError **error);
json_t *wp_api_reset_groups(const WpApiCall *call, GError **error);

/* Fewer visits with a click say too little. */
#define WP_LEAST_FITTED_VISITS 200
/* Of the latest visits, a sample with this many clicks is tested on. */
#define WP_MOST_TESTED_CLICKS 60000

/* The call's site, or NULL with an error. */
const WpMapSite *wp_api_site_to_fit(const WpApiCall *call, GError **error);

typedef struct {
    const WpApiCall *call;
    WpAudience audience; /* the most open class of readers who may see where most clicks lead */
    WpPast *past;
    guint visits;
    guint32 seed;
    gboolean applies;
    WpStage stage;
    /* After wp_fitting_learn. */
    WpFollower *follower;
    WpMap *map;
    WpMapSite *site;
} WpFitting;

/* Reads the body's `seed` and `apply`, and the site's visits of those days. */
gboolean wp_fitting_open(WpFitting *fitting, const WpApiCall *call, WpPeriod days, GError **error);
void wp_fitting_close(WpFitting *fitting);

/* Replaces the map with one that knows the first `visits` alone. */
gboolean wp_fitting_learn(WpFitting *fitting, guint visits, GError **error);
/* Of that map, as the next stage of the work. */
WpTrial wp_fitting_trial(WpFitting *fitting, const GPtrArray *paths, guint until_percent);
/* FALSE, with an error, once the job has been stopped. */
gboolean wp_fitting_goes_on(const WpFitting *fitting, GError **error);

/* A field of the body that is true, false or absent. */
gboolean wp_api_read_switch(const WpApiCall *call, const char *name, gboolean *value, GError **error);
/* {"clicks_saved", "next", "shortcut", "intervals"} */
json_t *wp_api_scores(WpScores scores);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpFitting, wp_fitting_close)
