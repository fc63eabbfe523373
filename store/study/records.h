/* store/study/records.h: studies on disk. For the files in store/ alone. */
#pragma once
#include "core/map/visibility.h"
#include "core/progress.h"
#include "store/sql.h"

/* Inside a transaction. NULL if there is none. */
WpStudy *wp_records_read_study(WpStore *store, WpSiteId site, WpVisibility clearance);

/* Replaces the site's study and announces that in the log, unless stopped or overtaken by a later one. It
 * takes many short transactions, and readers see all of the new study or none. */
gboolean wp_records_write_study(WpStore *store, WpSiteId site, WpVisibility clearance, const WpStudy *study,
                                const WpStop *stop, GError **error);
