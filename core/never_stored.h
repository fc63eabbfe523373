/* core/never_stored.h: addresses that act or hold a secret. They are not stored, shown or crawled. */
#pragma once
#include <glib.h>

/* `path` is a WpUrl's. Goes by whole segments and parameters, which docs/privacy.md lists. */
gboolean wp_path_is_never_stored(const char *path);

/* The part of that for addresses that sign in or act, and do not merely hold a secret. */
gboolean wp_path_acts(const char *path);
