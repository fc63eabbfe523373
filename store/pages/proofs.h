/* store/pages/proofs.h: what outsiders have been served. The crawler comes from inside, where a rule by
 * client address may let it in, so on a site with outsiders only they can prove that a page is public. */
#pragma once
#include "core/copy.h"
#include "core/url.h"
#include "store/store.h"

/* *is_first: the site had had none. */
gboolean wp_store_note_outsiders(WpStore *store, WpSiteId site, gboolean *is_first, GError **error);

/* What an outsider has just got. An address that the store has never heard of is left out. */
gboolean wp_store_put_proof(WpStore *store, WpSiteId site, const char *path, gboolean is_served,
                            GError **error);

/* The same from a log, for a few thousand paths at a time. The log may be old, so it undoes no refusal. */
gboolean wp_store_import_proofs(WpStore *store, WpSiteId site, const char *const *paths, guint count,
                                gboolean are_served, GError **error);
