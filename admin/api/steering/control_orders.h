/* admin/api/steering/control_orders.h: what the calls about rules and about comparisons share. */
#pragma once
#include "admin/api/call.h"

/* The site that a bare path is on: the period's, or else the only one. NULL if there is a choice. */
const WpMapSite *wp_api_chosen_site(const WpApiCall *call);

/* A page's address or path; or with a *, unless `is_exact`, a pattern. `field` names it in errors.
 * *site is its site, and if that is set already, it must be that one. */
gboolean wp_api_read_selector(const WpApiCall *call, const char *field, const char *text, gboolean is_exact,
                              const WpMapSite **site, WpSelector *selector, GError **error);

/* {"text", "is_pattern", "page", "matches"}; null for an empty selector. `matched`, unless NULL, gets the
 * pages. */
json_t *wp_api_selector(const WpApiCall *call, const WpMapSite *site, const WpSelector *selector,
                        GPtrArray *matched);

/* A usage error unless the body is an object with no fields but these, which end with NULL. */
gboolean wp_api_check_fields(const WpApiCall *call, const char *const *fields, GError **error);

/* Waits until this server's readers get what was just stored, and adds `in_effect` to the answer. */
json_t *wp_api_once_in_effect(const WpApiCall *call, json_t *answer);
