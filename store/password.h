/* store/password.h: the hash of the admin password. */
#pragma once
#include "store/store.h"

/* *hash is NULL if there is none. */
gboolean wp_store_get_password(WpStore *store, char **hash, GError **error);
gboolean wp_store_set_password(WpStore *store, const char *hash, GError **error);
