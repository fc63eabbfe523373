/* store/owner/controls.h: the owner's rules. The log announces every change to every follower. */
#pragma once
#include "core/map/rules.h"
#include "core/url.h"
#include "store/store.h"

/* Gives the rule's id, also if the site has it already. A pin replaces a block of the very same link, and a
 * block such a pin. 0, with a usage error, if the rule is one too many. */
gint64 wp_store_add_control(WpStore *store, WpSiteId site, const WpControl *rule, GError **error);

/* A usage error if there is no such rule. */
gboolean wp_store_remove_control(WpStore *store, gint64 id, GError **error);

/* The id of the log's last event; 0 if it cannot be read. */
gint64 wp_store_last_event(WpStore *store);

/* For the files in store/ alone, inside a transaction. NULL if the site has no rule and no comparison runs.
 */
WpControls *wp_controls_read(WpStore *store, WpSiteId site);

/* Inside a writing transaction, before `target` is stored: an excluded page stays so when it moves there for
 * good, or names that address as its own. */
void wp_controls_follow_page(WpStore *store, WpSiteId site, WpPageId page, WpPageId target);

/* Of rules that are alike, the oldest stays. */
void wp_controls_drop_repeats(WpStore *store, WpSiteId site);
