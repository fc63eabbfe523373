/* cli/probe.h: finds out early whether an origin answers. */
#pragma once
#include "site/settings.h"

/* Connects, with TLS if the origin has it, and sends nothing. */
gboolean wp_probe_connect(const WpSettings *settings, const char *origin, GError **error);

/* Fails if the origin has no page at the site's home, or if the crawler cannot connect to the site's address.
 */
gboolean wp_probe_home(const WpSettings *settings, const WpUrl *home, const char *origin, GError **error);

/* Asks for the page. If the site sends it on to the same path at another origin (to HTTPS, or to "www"),
 * `url` moves there. */
gboolean wp_probe_page(const WpSettings *settings, WpUrl *url, GError **error);
