/* cli/simulate/nouns/site.h: the noun web for people, behind the real proxy. Its store is a temporary one,
 * whatever the call names. */
#pragma once
#include "cli/call.h"
#include "core/experiments/nouns/arms.h"

/* Simulated readers first make `head_start` clicks. Serves until a signal ends it. */
gboolean wp_noun_site_serve(WpCall *call, const WpNounPlan *plan, guint head_start, GError **error);
