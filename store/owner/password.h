/* store/owner/password.h: the hash of the admin password. */
#pragma once
#include "store/store.h"

/* *hash is NULL if there is none. */
gboolean wp_store_get_password(WpStore *store, char **hash, GError **error);
/* Unless it `replaces`, one that is there stays. *is_set tells which happened. */
gboolean wp_store_set_password(WpStore *store, const char *hash, gboolean replaces, gboolean *is_set,
                               GError **error);
