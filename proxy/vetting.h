/* proxy/vetting.h: whether the settings make a server that is safe to start, as far as that shows without
 * starting it. */
#pragma once
#include "site/settings.h"

gboolean wp_vet_settings(const WpSettings *settings, GError **error);

/* Reverse mode's two addresses; both stay empty in forward mode. */
gboolean wp_vet_addresses(const WpSettings *settings, WpUrl *origin, WpUrl *site, GError **error);

gboolean wp_vet_member_credential(const WpSettings *settings, GError **error);
