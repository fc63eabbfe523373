/* cli/config.h: fills WpSettings from the defaults, a configuration file and single keys. */
#pragma once
#include "site/settings.h"

/* With every default. */
WpSettings *wp_settings_new(void);
void wp_settings_free(WpSettings *settings);

/* Also in every [site NAME] section that has been read. */
gboolean wp_settings_set(WpSettings *settings, const char *name, const char *value, GError **error);
/* "section.key=value" */
gboolean wp_settings_assign(WpSettings *settings, const char *assignment, GError **error);
/* An error names the file and the line. */
gboolean wp_settings_read_file(WpSettings *settings, const char *path, GError **error);

/* The keys and sites that differ, separated by commas; "" if none does. It names no value, as those may be
 * secret. */
char *wp_settings_changes(const WpSettings *old, const WpSettings *fresh);
/* Gives a key its old value again. FALSE if it had that already. */
gboolean wp_settings_revert(WpSettings *fresh, const WpSettings *old, const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpSettings, wp_settings_free)
