/* core/study/studying.h: a whole study of one circle, and when one is due.
 * Threads: a study touches nothing but its arguments. */
#pragma once
#include "core/stop.h"
#include "core/study/circle.h"

/* The circle has taken all its links, and `terms` is from core/study/terms.h. NULL if stopped. */
WpStudy *wp_study_circle(const WpCircle *circle, const WpSparse *terms, const WpStop *stop);

/* Whether the pages, or who may see them, have changed since the site's study. */
gboolean wp_study_is_outdated(const WpMapSite *site, WpVisibility clearance);

/* That, or readers have taught enough since to move the ranks. `now` is in Unix seconds. */
gboolean wp_study_is_due(const WpMapSite *site, WpVisibility clearance, gint64 now);
