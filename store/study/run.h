/* store/study/run.h: studies a site from its map and its stored text, and stores the result. Every map that
 * follows the store then gets it through the log. */
#pragma once
#include "core/progress.h"
#include "core/study/graph.h"
#include "store/following/follower.h"

/* The circle has taken all its links. Being stopped is no error. */
gboolean wp_store_study_circle(WpStore *store, const WpGraph *circle, const WpStop *stop, GError **error);

/* Loads a map of its own, and makes those of the site's studies that are due. */
gboolean wp_store_study_site(WpStore *store, WpSiteId site, const WpFollowPlan *plan,
                             const WpRankSettings *settings, GError **error);
