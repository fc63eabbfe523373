/* cli/settings/changes.h: how two sets of settings differ. */
#pragma once
#include "site/settings.h"

/* The names of the keys that differ, separated by commas; "" if none does. Values may be secret. */
char *wp_settings_changes(const WpSettings *old, const WpSettings *fresh);

/* Gives a key that holds text or a whole number its old value again. FALSE if it had that already. */
gboolean wp_settings_revert(WpSettings *fresh, const WpSettings *old, const char *name);
