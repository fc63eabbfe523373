/* store/study.h: studies on disk. For the files in store/ alone. */
#pragma once
#include "core/map/visibility.h"
#include "core/progress.h"
#include "core/study/graph.h"
#include "store/db/sql.h"
#include "store/follower.h"

/* Inside a transaction. NULL if there is none. */
WpStudy *wp_facts_read_study(WpStore *store, WpSiteId site, WpVisibility clearance);

/* Replaces the site's study and announces that in the log, unless stopped or overtaken by a later one. It
 * takes many short transactions, and readers see all of the new study or none. */
gboolean wp_records_write_study(WpStore *store, WpSiteId site, WpVisibility clearance, const WpStudy *study,
                                const WpStop *stop, GError **error);

/* Studies a site from its map and its stored text, and stores the result. Every map that
 * follows the store then gets it through the log. */

/* The circle has taken all its links. Being stopped is no error. */
gboolean wp_store_study_graph(WpStore *store, const WpGraph *circle, const WpStop *stop, GError **error);

/* Loads a map of its own, and makes those of the site's studies that are due. */
gboolean wp_store_study_site(WpStore *store, WpSiteId site, const WpFollowPlan *plan,
                             const WpRankSettings *settings, GError **error);
