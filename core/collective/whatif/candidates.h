/* core/collective/whatif/candidates.h: the links that are worth trying in the model. */
#pragma once
#include "core/collective/whatif/model.h"

/* Some policies, by their indexes. */
typedef struct {
    guint items[WP_ADVISED_LINKS];
    guint count;
} WpPolicySet;

/* A GArray of WpPolicy. It has the baseline's links, which are those to a goal with the most readers, and for
 * each goal the link with the most pull. */
GArray *wp_find_candidates(const WpWhatIf *question, const WpWays *ways, WpPolicySet *baseline);
