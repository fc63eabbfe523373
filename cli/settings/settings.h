/* cli/settings/settings.h: fills WpSettings from the defaults, a configuration file and single keys. */
#pragma once
#include "site/settings.h"

/* With every default. */
WpSettings *wp_settings_new(void);
void wp_settings_free(WpSettings *settings);

gboolean wp_settings_set(WpSettings *settings, const char *name, const char *value, GError **error);
/* "section.key=value" */
gboolean wp_settings_assign(WpSettings *settings, const char *assignment, GError **error);
/* An error names the file and the line. */
gboolean wp_settings_read_file(WpSettings *settings, const char *path, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpSettings, wp_settings_free)
