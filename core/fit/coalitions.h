/* core/fit/coalitions.h: a sample of visits, as agents that imitate the fittest of those like them, forms the
 * first groups. For the files in core/fit/ alone. */
#pragma once
#include "core/fit/corpus.h"
#include "core/map/groups.h"
#include "core/stop.h"

/* Makes each member's entry in `memberships`, which is by visit and all zero, 1 for its coalition. Returns
 * how many there are. */
guint wp_form_coalitions(const WpCorpus *corpus, guint32 seed, const WpWatch *watch,
                         WpMembership *memberships);
