/* cli/probe.h: finds out early whether an origin answers. */
#pragma once
#include "site/settings.h"

/* Connects, with TLS if the origin has it, and sends nothing. */
gboolean wp_probe_connect(const WpSettings *settings, const char *origin, GError **error);

/* Asks for the page. If the site sends it on to the same path at another origin (to HTTPS, or to "www"),
 * `url` moves there. */
gboolean wp_probe_page(const WpSettings *settings, WpUrl *url, GError **error);
