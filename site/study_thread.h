/* site/study_thread.h: the thread that keeps the studies up to date, on the server that is the head.
 * Ownership: the store is the thread's, and the learner and the settings must last, until it is stopped.
 * Errors:    trouble in the store is logged and tried again. */
#pragma once
#include "core/rank/suggest.h"
#include "site/learner.h"

typedef struct WpStudyThread WpStudyThread;

/* `settings_for` is called on that thread, under the map's lock, for any site of the map. It never gives
 * NULL. */
WpStudyThread *wp_study_thread_start(WpStore *store, WpLearner *learner,
                                     const WpRankSettings *(*settings_for)(const WpMap *map, WpSiteId site,
                                                                           void *data),
                                     void *data);
/* Abandons the study in hand, and frees the thread. */
void wp_study_thread_stop(WpStudyThread *student);

/* How many sites' pages have changed since the studies that the learner's map has. For any thread. */
guint wp_count_unstudied(WpLearner *learner);
