/* core/fit/mixture.h: shares every visit out among the first groups, and merges those whose maps agree. For
 * the files in core/fit/ alone. */
#pragma once
#include "core/fit/corpus.h"
#include "core/map/groups.h"
#include "core/stop.h"

/* `memberships` is by visit, over `count` groups, and is used up. The groups come largest first, and are not
 * settled. */
WpGroups *wp_refine_groups(const WpCorpus *corpus, WpMembership *memberships, guint count,
                           const WpWatch *watch);
