/* lab/noun_site.h: the noun web for people: an origin for the real proxy, and its store. The pages hold no
 * link to a noun: the proxy adds those.
 * Ownership: the plan outlives the site. */
#pragma once
#include "lab/noun_web.h"
#include "proxy/http/threaded.h"
#include "site/settings.h"

typedef struct WpNounSite WpNounSite;

WpNounSite *wp_noun_site_new(const WpNounPlan *plan);
void wp_noun_site_free(WpNounSite *site);

/* A WpPlainHandler, for any thread; `data` is the site. */
WpPlainResponse wp_noun_site_respond(void *data, const WpPlainRequest *request);

/* Simulated readers first make `head_start` clicks. */
gboolean wp_noun_site_fill_store(const WpSettings *settings, const WpNounPlan *plan, guint head_start,
                                 GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpNounSite, wp_noun_site_free)
