/* site/sites.h: all the sites of one configuration, and the threads that they share: learner, crawlers,
 * inspector, study and search. Pages are served without those, so they may start late, when a troubled store
 * has recovered.
 * Ownership: the settings and the plan outlive it.
 * Threads:   one thread makes all these calls. */
#pragma once
#include "site/site.h"

typedef struct {
    const WpSettings *settings; /* validated */
    WpIntake *intake;
    gint64 started;        /* the process, in Unix milliseconds */
    const char *listening; /* where the server listens, as in "http://127.0.0.1:8080" */
    WpFetchPlan fetching;  /* where crawlers may connect */
    gboolean is_successor; /* then its crawlers wait for the hand-over, since their requests come back here */
} WpSitesPlan;

typedef struct WpSites WpSites;

/* Does all that wrong settings can make fail, and leaves the store alone. Its learner only queues until the
 * start. */
WpSites *wp_sites_new(const WpSitesPlan *plan, GError **error);
/* Once it has been stopped. */
void wp_sites_free(WpSites *sites);

/* Of WpSite, in the order of their sections; never empty. */
const GPtrArray *wp_sites_list(const WpSites *sites);
/* NULL once it has been stopped. */
WpLearner *wp_sites_learner(const WpSites *sites);

/* Opens the store and starts the threads. It may be tried again, and does nothing once it has succeeded. */
gboolean wp_sites_start(WpSites *sites, GError **error);
gboolean wp_sites_have_map(const WpSites *sites);

/* Reads origin.ca_file again: always, or only if it has changed. Trouble is logged. */
void wp_sites_renew_trust(WpSites *sites, gboolean always);

/* From now on they use the successor's map and threads, so that a long download keeps no old map alive. */
void wp_sites_hand_over(WpSites *sites, WpSites *successor);

void wp_sites_stop_crawling(WpSites *sites);
/* Ends the threads, and frees the map. Fails if something learned could not be stored. */
gboolean wp_sites_stop(WpSites *sites, GError **error);
