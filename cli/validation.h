/* cli/validation.h: whether the settings make a server that is safe to start, as far as that shows without
 * starting it. */
#pragma once
#include "site/settings.h"

/* An error about a [site NAME] section names it. */
gboolean wp_validate_settings(const WpSettings *settings, GError **error);

/* Reads every origin.ca_file, which a server does only when it needs to. */
gboolean wp_validate_authorities(const WpSettings *settings, GError **error);

gboolean wp_validate_member_credential(const WpSettings *settings, GError **error);
