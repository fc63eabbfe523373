/* core/collective/whatif/model.h: a site as a cognitive map, with a policy for each link that might be added.
 * It always settles.
 * Ownership: it keeps nothing that it is given. */
#pragma once
#include "core/collective/whatif/ways.h"

typedef struct {
    guint from, to; /* places */
} WpPolicy;

typedef struct WpSiteModel WpSiteModel;

/* A link with `full_pull` has an edge of weight 1 to its target. */
WpSiteModel *wp_site_model_new(const WpWays *ways, const WpTraffic *traffic, const GArray *policies,
                               double full_pull);
void wp_site_model_free(WpSiteModel *model);

/* The fitness with these policies on, by their indexes, less that with none. */
double wp_site_model_gain(const WpSiteModel *model, const guint *chosen, guint count);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpSiteModel, wp_site_model_free)
