/* store/pages/proofs.h: what outsiders have been served. The crawler comes from inside, where a rule by
 * client address may let it in, so on a site with outsiders only they can prove that a page is public. */
#pragma once
#include "core/ids.h"
#include "store/store.h"

/* The store holds these numbers. */
typedef enum {
    WP_PROOF_NONE = 0,
    WP_PROOF_SERVED = 1, /* without cookies or credentials */
    WP_PROOF_REFUSED = 2,
} WpProof;

/* *is_first: the site had had none. */
gboolean wp_store_note_outsiders(WpStore *store, WpSiteId site, gboolean *is_first, GError **error);

/* What an outsider has just got. An address that the store has never heard of is left out. */
gboolean wp_store_put_proof(WpStore *store, WpSiteId site, const char *path, WpProof proof, GError **error);

/* For paths that a log shows as served, a few thousand at a time. A refusal that was seen live stands. */
gboolean wp_store_import_proofs(WpStore *store, WpSiteId site, const char *const *paths, guint count,
                                GError **error);
